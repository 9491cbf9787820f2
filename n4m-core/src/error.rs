//! The one error type of the crate.

use strum::{EnumIter, FromRepr, IntoStaticStr};

/// The result of any call that can be refused.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused. The numbers are those of the C ABI, and never change.
///
/// ```
/// use n4m_core::{Code, Status};
///
/// assert_eq!((Status::NotFitted.code(), Status::NotFitted.name()), (6, "NOT_FITTED"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, FromRepr, IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[repr(i32)]
pub enum Status {
    /// A value breaks a rule, or the call does not fit the state of the study.
    InvalidArgument = 1,
    /// A required handle or pointer is missing.
    NullPointer = 2,
    /// Sizes that must agree do not.
    ShapeMismatch = 3,
    /// A matrix holds something other than floats.
    DtypeMismatch = 4,
    /// The strides of a matrix are unusable.
    StrideInvalid = 5,
    /// No trial has completed yet.
    NotFitted = 6,
    /// A fit left the range of finite numbers.
    NumericalFailure = 7,
    /// An iteration did not settle.
    ConvergenceFailed = 8,
    /// The job needs more memory than can be had.
    OutOfMemory = 9,
    /// The parts are valid, but cannot be combined or exceed a limit.
    Unsupported = 10,
    /// The option is reserved, and has no behaviour.
    NotImplemented = 11,
    /// The caller was built for another major version of the C ABI.
    AbiMismatch = 12,
    /// Reading or writing failed.
    Io = 13,
    /// A checkpoint is damaged.
    CorruptBuffer = 14,
    /// A checkpoint or caller comes from a later version.
    VersionIncompatible = 15,
    /// A requested backend is missing.
    BackendUnavailable = 16,
    /// The deadline passed, or the caller interrupted the work.
    Cancelled = 17,
    /// A fault in n4m itself.
    Internal = 255,
}

/// A refusal: a stable [`Status`] for programs, and a message for people.
///
/// ```
/// use n4m_core::{Domain, SearchSpace, Status};
///
/// let error = SearchSpace::new().add("depth", Domain::int(9, 1)).unwrap_err();
/// assert_eq!(error.status(), Status::InvalidArgument);
/// assert!(error.message().contains("depth"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    status: Status,
    message: String,
}

impl Error {
    /// Makes an error. The message should name the argument, its value and the rule.
    #[cold]
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    /// The kind of refusal.
    pub fn status(&self) -> Status {
        self.status
    }

    /// What was wrong. The wording may change between releases.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// Returns an [`Error`] of the given status unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $status:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::new($crate::Status::$status, format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

/// Returns an [`Error`] of the given status.
macro_rules! bail {
    ($status:ident, $($message:tt)+) => {
        return Err($crate::Error::new($crate::Status::$status, format!($($message)+)))
    };
}
pub(crate) use bail;
