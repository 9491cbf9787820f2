//! The ask/tell state machine, its options and its trials.

mod clock;
mod history;
mod optimizer;
mod options;
mod outcome;
mod trial;
mod warm_start;
mod window;

pub(crate) use history::{Entry, History};
pub use optimizer::{BatchError, Optimizer};
pub use options::{Direction, EvalMode, Liar, Metric, Options, Pruner, Sampler};
pub use outcome::{Outcome, TrialError, TrialStatus};
pub use trial::{Param, Report, Trace, Trial, TrialId};
pub(crate) use warm_start::WarmStart;

pub use crate::pruners::PrunerView;
