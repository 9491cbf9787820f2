//! Interval search on the first integer axis, for scores with one optimum along it: try both ends
//! and the middle, then keep halving the wider gap beside the best.

use std::collections::BTreeMap;

use super::random::Random;
use super::{Point, Proposer, Request};
use crate::math::SplitMix64;
use crate::space::{CheckedSpace, Domain};
use crate::study::History;

pub(super) fn create(space: &CheckedSpace) -> Box<dyn Proposer> {
    for (position, axis) in space.axes().iter().enumerate() {
        if let Domain::Int { low, high, step, .. } = *axis.domain() {
            return Box::new(Ternary {
                axis: position,
                column: axis.column(),
                low,
                step,
                points: (high - low) / step + 1,
                tried: Runs::default(),
                best: None,
                trials_seen: 0,
                ends_seen: 0,
            });
        }
    }
    Box::new(Random)
}

struct Ternary {
    axis: usize,
    column: usize,
    low: i64,
    step: i64,
    points: i64,
    /// The grid indexes of the trials in which the axis is active, and the id of the best of them.
    tried: Runs,
    best: Option<usize>,
    trials_seen: usize,
    ends_seen: usize,
}

impl Ternary {
    fn index_of(&self, history: &History, id: usize) -> Option<i64> {
        let value = history.values(id)[self.column] as i64;
        history.active(id)[self.column].then(|| (value - self.low) / self.step)
    }

    fn catch_up(&mut self, history: &History) {
        for id in self.trials_seen..history.len() {
            if let Some(index) = self.index_of(history, id) {
                self.tried.insert(index);
            }
        }
        for &id in &history.ended()[self.ends_seen..] {
            if history.active(id)[self.column] && history.beats(id, self.best) {
                self.best = Some(id);
            }
        }
        (self.trials_seen, self.ends_seen) = (history.len(), history.ended().len());
    }

    fn next_index(&self, history: &History) -> i64 {
        let free =
            |index: &i64| (0..self.points).contains(index) && self.tried.run_of(*index).is_none();
        if let Some(anchor) = [0, self.points - 1, self.points / 2].into_iter().find(free) {
            return anchor;
        }
        let nearest_free = |centre: i64| {
            let (first, last) = self.tried.run_of(centre).unwrap_or((centre, centre));
            let sides = [first - 1, last + 1].into_iter().filter(free);
            sides.min_by_key(|index| index.abs_diff(centre)).unwrap_or(centre)
        };
        let Some(best) = self.best.and_then(|id| self.index_of(history, id)) else {
            return nearest_free(0);
        };
        let (below, above) = self.tried.neighbours(best);
        let middle = (best + if best - below >= above - best { below } else { above }) / 2;
        if free(&middle) { middle } else { nearest_free(best) }
    }
}

impl Proposer for Ternary {
    fn propose(&mut self, request: &Request<'_>, rng: &mut SplitMix64, point: &mut Point) {
        self.catch_up(request.history);
        let value = (self.low + self.next_index(request.history) * self.step) as f64;
        request.draw(rng, point, |position, _| (position == self.axis).then_some(value));
    }
}

/// A set of integers as maximal runs, first to last, so that the nearest gap is one lookup away.
#[derive(Default)]
struct Runs(BTreeMap<i64, i64>);

impl Runs {
    fn run_of(&self, member: i64) -> Option<(i64, i64)> {
        let (&first, &last) = self.0.range(..=member).next_back()?;
        (member <= last).then_some((first, last))
    }

    fn insert(&mut self, member: i64) {
        if self.run_of(member).is_none() {
            let first = self.run_of(member - 1).map_or(member, |(first, _)| first);
            let last = self.0.remove(&(member + 1)).unwrap_or(member);
            self.0.insert(first, last);
        }
    }

    /// The nearest members below and above `member`, or itself where there is none.
    fn neighbours(&self, member: i64) -> (i64, i64) {
        let below = self.0.range(..member).next_back().map(|(_, &last)| last.min(member - 1));
        let above = match self.run_of(member + 1) {
            Some(_) => Some(member + 1),
            None => self.0.range(member + 1..).next().map(|(&first, _)| first),
        };
        (below.unwrap_or(member), above.unwrap_or(member))
    }
}
