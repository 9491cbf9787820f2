//! The samplers that work in generations.
//!
//! A [`Strategy`] breeds several candidates for each place in a generation, and a cheap model of
//! the latest trials picks among them. What a strategy knows follows from the finished
//! generations, so a checkpoint holds only the members that are yet to be asked.

mod cmaes;
mod ga;
mod gaussian;
mod pso;
mod screen;

use std::collections::VecDeque;
use std::ops::Range;

pub(super) use cmaes::Cmaes;
pub(super) use ga::Ga;
use gaussian::Gaussian;
pub(super) use pso::Pso;
use screen::Screen;

use super::model::{Archive, Avoider, Cloud, Cube, Elite};
use super::{Point, Proposer, Request};
use crate::Result;
use crate::checkpoint::{Reader, Writer};
use crate::error::ensure;
use crate::math::SplitMix64;
use crate::space::CheckedSpace;
use crate::study::History;

/// The candidates for each member, unless the cloud would then hold too many coordinates.
const BREADTH: usize = 12;
const MAX_COORDINATES: usize = 1 << 22;

pub(super) trait Strategy: Send + Sync {
    /// Whether each member has candidates of its own: the next equal share of the cloud.
    const LINEAGES: bool = false;

    fn new(cube: &Cube, size: usize) -> Self;

    /// Takes in a finished generation, which `run` already includes.
    fn learn(&mut self, _run: &Run, _archive: &Archive, _history: &History) {}

    /// Places the candidates and sets the widths of the cloud, which is then scattered.
    fn breed(&mut self, run: &Run, archive: &Archive, cloud: &mut Cloud, rng: &mut SplitMix64);

    /// A distribution over all ordered dimensions that follows the contours of the loss.
    fn shape(&self) -> Option<&Gaussian> {
        None
    }
}

/// The finished generations since the last restart.
#[derive(Default)]
pub(super) struct Run {
    trials: Range<usize>,
    /// The ids of the last of them.
    latest: Range<usize>,
    elite: Elite,
    /// The end of the last generation that lowered the best loss.
    improved: usize,
}

impl Run {
    fn starting_at(id: usize) -> Self {
        Self { trials: id..id, latest: id..id, elite: Elite::default(), improved: id }
    }

    fn extend(&mut self, history: &History, size: usize) {
        self.latest = self.trials.end..self.trials.end + size;
        self.trials.end = self.latest.end;
        for id in self.latest.clone() {
            let Some(loss) = history.loss(id) else { continue };
            if self.elite.top(1).iter().all(|best| loss < best.0) {
                self.improved = self.latest.end;
            }
            self.elite.offer(loss, id);
        }
    }

    /// Whether the run has stalled, or shrunk to a point.
    fn is_spent(&self, archive: &Archive) -> bool {
        let patience = 10 * self.latest.len() + 30 * archive.cube.len();
        let best = self.elite.top(8).iter().map(|&(_, id)| (id, 1.0));
        let collapsed = |d| archive.spread(d, best.clone()) < 1e-15;
        self.trials.end - self.improved > patience
            || (best.len() == 8 && (0..archive.cube.len()).all(collapsed))
    }

    /// The standard deviation of an ordered dimension over the `count` best trials.
    fn deviation(&self, archive: &Archive, d: usize, count: usize) -> f64 {
        archive.spread(d, self.elite.top(count).iter().map(|&(_, id)| (id, 1.0))).sqrt()
    }
}

pub(super) struct Population<S> {
    size: usize,
    strategy: S,
    run: Run,
    archive: Archive,
    screen: Screen,
    avoider: Avoider,
    cloud: Cloud,
    /// The coordinates of the members that are yet to be asked, one after the other.
    waiting: VecDeque<f64>,
}

impl<S: Strategy> Population<S> {
    pub fn new(space: &CheckedSpace, size: usize) -> Self {
        let archive = Archive::new(space);
        Self {
            size,
            strategy: S::new(&archive.cube, size),
            run: Run::default(),
            screen: Screen::new(&archive.cube),
            avoider: Avoider::new(&archive.cube),
            cloud: Cloud::new(&archive.cube),
            waiting: VecDeque::new(),
            archive,
        }
    }

    fn catch_up(&mut self, history: &History) {
        self.archive.catch_up(history);
        while self.run.trials.end + self.size <= history.len() {
            self.run.extend(history, self.size);
            if self.run.is_spent(&self.archive) {
                self.run = Run::starting_at(self.run.trials.end);
                self.strategy = S::new(&self.archive.cube, self.size);
            } else {
                self.strategy.learn(&self.run, &self.archive, history);
            }
        }
    }

    /// Fixes the rest of the generation.
    fn plan(&mut self, request: &Request, rng: &mut SplitMix64, point: &mut Point) {
        self.catch_up(request.history);
        let Self { size, strategy, run, archive, screen, avoider, cloud, waiting } = self;
        let cube = &archive.cube;
        // The first so many members swap a category, each in its own share of the cloud.
        let mut swapping = 0;
        if run.elite.top(1).is_empty() {
            cloud.reset(cube, *size);
            found(
                cube,
                cloud,
                if run.trials.end == 0 { 0.35 * cube.inward_pull() } else { 0.0 },
                rng,
            );
            cloud.scatter(request, cube, rng);
        } else {
            let breadth = (MAX_COORDINATES / (*size * cube.len()).max(1)).clamp(1, BREADTH);
            cloud.reset(cube, *size * breadth);
            strategy.breed(run, archive, cloud, rng);
            swapping = (cube.swap_rate(run.trials.len()) * *size as f64 + rng.unit()) as usize;
            let best = archive.point(run.elite.top(1)[0].1);
            (0..swapping).for_each(|i| cloud.swap(i * breadth..(i + 1) * breadth, cube, best, rng));
            cloud.scatter(request, cube, rng);
            screen.score(run, strategy.shape(), archive, request.history, cloud);
            avoider.failures(archive, request.history, cloud);
        }
        let share = cloud.len() / *size;
        for member in request.id() % *size..*size {
            let among = if S::LINEAGES || member < swapping {
                member * share..(member + 1) * share
            } else {
                0..cloud.len()
            };
            if cloud.take_best(among, archive, request, rng, point).is_none() {
                archive.novelty.draw(request, rng, point);
            }
            archive.novelty.reserve(point);
            waiting.extend(archive.cube.locate(&point.values));
        }
        archive.novelty.release();
    }
}

/// Places a first generation on a Latin hypercube, `margin` away from the ends of wide dimensions.
fn found(cube: &Cube, cloud: &mut Cloud, margin: f64, rng: &mut SplitMix64) {
    let size = cloud.len();
    cloud.widths.fill(0.0);
    for (d, dimension) in cube.dimensions.iter().enumerate() {
        let (row, margin) =
            (cloud.points.row_mut(d), if dimension.is_wide() { margin } else { 0.0 });
        for i in 0..size {
            row[i] = margin + (1.0 - 2.0 * margin) * (i as f64 + rng.unit()) / size as f64;
            row.swap(i, rng.below(i + 1));
        }
    }
}

impl<S: Strategy> Proposer for Population<S> {
    fn propose(&mut self, request: &Request<'_>, rng: &mut SplitMix64, point: &mut Point) {
        if self.waiting.is_empty() {
            self.plan(request, rng, point);
        }
        let cube = &self.archive.cube;
        cube.decode(request.space, self.waiting.drain(..cube.len()), rng, point);
    }

    fn revision(&self) -> Option<u32> {
        Some(1)
    }

    fn save(&self, _: &History, out: &mut Writer) {
        out.flag(!self.waiting.is_empty());
        self.waiting.iter().for_each(|&x| out.f64(x));
    }

    fn restore(
        &mut self,
        _: &CheckedSpace,
        history: &History,
        input: &mut Reader<'_>,
    ) -> Result<()> {
        let unasked = history.len().next_multiple_of(self.size) - history.len();
        let members = if input.flag()? { unasked } else { 0 };
        for _ in 0..members * self.archive.cube.len() {
            let x = input.f64()?;
            ensure!(
                (0.0..=1.0).contains(&x),
                CorruptBuffer,
                "a coordinate of a waiting member must lie in [0, 1], got {x:?}"
            );
            self.waiting.push_back(x);
        }
        Ok(())
    }
}
