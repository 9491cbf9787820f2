//! The rules that end trials early. Each is a function of the options and the reports, and keeps
//! them ordered so that a decision takes logarithmic time.

mod halving;
mod median;
mod racing;
mod ranking;
mod view;

use view::Outlook;
pub use view::PrunerView;

use crate::study::{History, Options, Pruner};

pub(crate) trait Judge: Send + Sync {
    /// Takes in a report, and says whether it should end its trial. What a pruner holds afterwards
    /// must not depend on how the reports of different trials were interleaved.
    fn judge(&mut self, trial: usize, step: i32, loss: f64) -> bool;

    /// Learns that a trial has ended.
    fn note_end(&mut self, _history: &History, _trial: usize) {}

    /// How the reports of a trial that has made none would be judged, if nothing else happened.
    fn outlook(&self, trial: usize) -> Outlook;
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

/// The pruner that has seen the events of `history` before the one numbered `until`.
pub(crate) fn replay(options: &Options, history: &History, until: i64) -> Box<dyn Judge> {
    let mut pruner = create(options);
    for (row, entry) in history.entries().iter().enumerate() {
        for report in entry.reports.iter().take_while(|report| report.sequence < until) {
            pruner.judge(row, report.step, history.loss_of(report.score));
        }
    }
    let ended_in_time = |&&row: &&usize| history.entries()[row].terminal_sequence < Some(until);
    for &row in history.ended().iter().take_while(ended_in_time) {
        pruner.note_end(history, row);
    }
    pruner
}

struct Never;

impl Judge for Never {
    fn judge(&mut self, _trial: usize, _step: i32, _loss: f64) -> bool {
        false
    }

    fn outlook(&self, _trial: usize) -> Outlook {
        Outlook::Cutoffs(Default::default())
    }
}
