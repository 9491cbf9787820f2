//! The rules that end trials early. Each is a function of the options and the reports, and keeps
//! them ordered so that a decision takes logarithmic time.

mod halving;
mod median;
mod racing;
mod ranking;

use crate::study::{History, Options, Pruner};

pub(crate) trait Judge: Send + Sync {
    /// Takes in a report, and says whether it should end its trial. What a pruner holds afterwards
    /// must not depend on how the reports of different trials were interleaved.
    fn judge(&mut self, trial: usize, step: i32, loss: f64) -> bool;

    /// Learns that a trial has ended.
    fn note_end(&mut self, _history: &History, _trial: usize) {}
}

pub(crate) fn create(options: &Options) -> Box<dyn Judge> {
    match options.pruner {
        Pruner::None => Box::new(Never),
        Pruner::Median => Box::new(median::Median::new(options)),
        Pruner::Asha => Box::new(halving::Asha::new(options)),
        Pruner::Hyperband => Box::new(halving::Hyperband::new(options)),
        Pruner::Racing => Box::new(racing::Racing::new()),
    }
}

struct Never;

impl Judge for Never {
    fn judge(&mut self, _trial: usize, _step: i32, _loss: f64) -> bool {
        false
    }
}
