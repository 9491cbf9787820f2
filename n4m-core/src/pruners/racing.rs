//! Hoeffding races: reports are repeated observations of one quantity, such as a fold's score.

use std::collections::BTreeSet;

use super::ranking::Loss;
use super::{Judge, Outlook};
use crate::Result;
use crate::checkpoint::{Reader, Writer};

/// ln(2 / δ), for a confidence of 1 − δ = 95%.
const LOG_ODDS: f64 = 3.688_879_454_113_936_3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Tally {
    sum: f64,
    count: u32,
}

impl Tally {
    /// The mean, once there are enough observations to race with.
    fn mean(self) -> Option<Loss> {
        (self.count >= 2).then(|| Loss(self.sum / f64::from(self.count) + 0.0))
    }

    fn radius(self, range: f64) -> f64 {
        range * (LOG_ODDS / (2.0 * f64::from(self.count))).sqrt()
    }
}

/// One trial against its best rival.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Race {
    own: Tally,
    /// Empty while no other trial has a mean.
    rival: Tally,
    lowest: f64,
    highest: f64,
}

impl Race {
    /// Takes in a loss of the trial, and says whether the race is lost.
    pub(super) fn observe(&mut self, loss: f64) -> bool {
        self.lowest = self.lowest.min(loss);
        self.highest = self.highest.max(loss);
        self.own = Tally { sum: self.own.sum + loss, count: self.own.count.saturating_add(1) };
        let range = if self.highest > self.lowest { self.highest - self.lowest } else { 1.0 };
        self.own.mean().zip(self.rival.mean()).is_some_and(|(own, rival)| {
            own.0 - self.own.radius(range) > rival.0 + self.rival.radius(range)
        })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        for tally in [self.own, self.rival] {
            out.f64(tally.sum);
            out.u32(tally.count);
        }
        out.f64(self.lowest);
        out.f64(self.highest);
    }

    pub(super) fn read(input: &mut Reader<'_>) -> Result<Self> {
        Ok(Self {
            own: Tally { sum: input.f64()?, count: input.u32()? },
            rival: Tally { sum: input.f64()?, count: input.u32()? },
            lowest: input.f64()?,
            highest: input.f64()?,
        })
    }
}

pub(super) struct Racing {
    tallies: Vec<Tally>,
    /// Means and ids, the best first.
    standings: BTreeSet<(Loss, usize)>,
    lowest: f64,
    highest: f64,
}

impl Racing {
    pub fn new() -> Self {
        Self {
            tallies: Vec::new(),
            standings: BTreeSet::new(),
            lowest: f64::INFINITY,
            highest: f64::NEG_INFINITY,
        }
    }

    /// The race of a trial that has this tally, and is not in the standings.
    fn race(&self, own: Tally) -> Race {
        let rival = self.standings.first().map(|&(_, rival)| self.tallies[rival]);
        Race { own, rival: rival.unwrap_or_default(), lowest: self.lowest, highest: self.highest }
    }
}

impl Judge for Racing {
    fn judge(&mut self, trial: usize, _step: i32, loss: f64) -> bool {
        self.tallies.resize(self.tallies.len().max(trial + 1), Tally::default());
        if let Some(mean) = self.tallies[trial].mean() {
            self.standings.remove(&(mean, trial));
        }
        let mut race = self.race(self.tallies[trial]);
        let lost = race.observe(loss);
        (self.tallies[trial], self.lowest, self.highest) = (race.own, race.lowest, race.highest);
        if let Some(mean) = race.own.mean() {
            self.standings.insert((mean, trial));
        }
        lost
    }

    fn outlook(&self, _trial: usize) -> Outlook {
        Outlook::Race(self.race(Tally::default()))
    }
}
