//! How a trial ends.

use strum::{Display, EnumIter, IntoStaticStr};

use crate::Result;
use crate::checkpoint::MAX_TEXT_BYTES;
use crate::code::impl_code;
use crate::error::{bail, ensure};

/// Where a trial stands. Every state but `Running` is final.
///
/// ```
/// # let mut space = n4m_core::SearchSpace::new();
/// # space.add("k", n4m_core::Domain::int(1, 9))?;
/// # let mut optimizer = n4m_core::Optimizer::new(&space, Default::default())?;
/// assert_eq!(optimizer.ask()?.status(), n4m_core::study::TrialStatus::Running);
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(i32)]
pub enum TrialStatus {
    /// Asked, and not yet told.
    Running = 0,
    /// Ended with a score. Only these trials can be the best.
    Completed = 1,
    /// Stopped early as unpromising.
    Pruned = 2,
    /// Ended by an error.
    Failed = 3,
    /// Given up by the caller.
    Cancelled = 4,
}
impl_code!(TrialStatus, "status");

/// Why a trial failed or was cancelled.
///
/// ```
/// use n4m_core::study::TrialError;
///
/// let error = TrialError::new("OUT_OF_MEMORY", "batch of 512", true)?;
/// assert_eq!(error.to_wire(), "n4m.error.v1|OUT_OF_MEMORY|1|batch of 512");
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrialError {
    code: String,
    message: String,
    retryable: bool,
}

impl TrialError {
    /// Text that starts like this is a structured error, of whatever version.
    const WIRE_PREFIX: &str = "n4m.error.v";

    /// Makes an error from a code of 2 to 64 of `A-Z`, `0-9` and `_`, and a non-empty message.
    pub fn new(
        code: impl Into<String>,
        message: impl Into<String>,
        retryable: bool,
    ) -> Result<Self> {
        let (code, message) = (code.into(), message.into());
        ensure!(
            (2..=64).contains(&code.len())
                && code.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')),
            InvalidArgument,
            "an error code must be 2 to 64 of A-Z, 0-9 and _, got {code:?}"
        );
        ensure!(
            !message.is_empty() && !message.contains('\0'),
            InvalidArgument,
            "the message of the error {code} must not be empty or contain NUL"
        );
        Ok(Self { code, message, retryable })
    }

    /// The stable code, for programs.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// The message, for people.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Whether running the trial again might succeed.
    pub fn retryable(&self) -> bool {
        self.retryable
    }

    /// The text form that [`Outcome::from_wire`] reads.
    pub fn to_wire(&self) -> String {
        let Self { code, message, retryable } = self;
        format!("{}1|{code}|{}|{message}", Self::WIRE_PREFIX, u8::from(*retryable))
    }

    fn from_wire(text: &str, plain_code: &str, default_message: &str) -> Result<Self> {
        let Some(record) = text.strip_prefix(Self::WIRE_PREFIX) else {
            return Self::new(
                plain_code,
                if text.is_empty() { default_message } else { text },
                false,
            );
        };
        match record.splitn(4, '|').collect::<Vec<_>>()[..] {
            ["1", code, flag @ ("0" | "1"), message] => Self::new(code, message, flag == "1"),
            _ => bail!(
                InvalidArgument,
                "an error that starts with {:?} must read n4m.error.v1|CODE|0 or 1|message, \
                 got \"{text:.80}\"",
                Self::WIRE_PREFIX
            ),
        }
    }
}

/// The end of a trial, as given to [`Optimizer::tell_result`](super::Optimizer::tell_result).
///
/// ```
/// # let mut space = n4m_core::SearchSpace::new();
/// # space.add("k", n4m_core::Domain::int(1, 9))?;
/// # let mut optimizer = n4m_core::Optimizer::new(&space, Default::default())?;
/// use n4m_core::Outcome;
/// use n4m_core::study::TrialError;
///
/// let (id, error) = (optimizer.ask()?.id(), TrialError::new("SINGULAR", "rank 0", false)?);
/// optimizer.tell_result(id, Outcome::Failed(error.clone()))?;
/// assert_eq!(optimizer.trial(id)?.error(), Some(&error));
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// It ran to its end, with this finite score.
    Completed(f64),
    /// It was stopped early.
    Pruned,
    /// It could not be evaluated.
    Failed(TrialError),
    /// The caller gave it up.
    Cancelled(TrialError),
}

impl Outcome {
    /// Reads an outcome as the C ABI gives it. `score` counts only for a completed trial. `error`
    /// is empty, a plain message, or `n4m.error.v1|CODE|0 or 1|message`.
    pub fn from_wire(status: TrialStatus, score: f64, error: &str) -> Result<Self> {
        match status {
            TrialStatus::Running => bail!(
                InvalidArgument,
                "status must be completed, pruned, failed or cancelled, got running"
            ),
            TrialStatus::Failed => {
                TrialError::from_wire(error, "OBJECTIVE_ERROR", "trial failed").map(Self::Failed)
            }
            TrialStatus::Cancelled => {
                TrialError::from_wire(error, "BUDGET_CANCELLED", "trial cancelled")
                    .map(Self::Cancelled)
            }
            _ if !error.is_empty() => {
                bail!(InvalidArgument, "a {status} trial takes no error, got \"{error:.80}\"")
            }
            TrialStatus::Completed => Ok(Self::Completed(score)),
            TrialStatus::Pruned => Ok(Self::Pruned),
        }
    }

    /// The status in which this outcome leaves a trial.
    pub fn status(&self) -> TrialStatus {
        match self {
            Self::Completed(_) => TrialStatus::Completed,
            Self::Pruned => TrialStatus::Pruned,
            Self::Failed(_) => TrialStatus::Failed,
            Self::Cancelled(_) => TrialStatus::Cancelled,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::Completed(score) if !score.is_finite() => bail!(
                InvalidArgument,
                "the score of a completed trial must be finite, got {score}; report it as failed"
            ),
            Self::Failed(error) | Self::Cancelled(error)
                if error.message.len() > MAX_TEXT_BYTES =>
            {
                bail!(
                    InvalidArgument,
                    "the error message has {} bytes; a checkpoint holds at most {MAX_TEXT_BYTES}",
                    error.message.len()
                )
            }
            _ => Ok(()),
        }
    }
}
