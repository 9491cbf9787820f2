//! Enums as bindings and checkpoints see them.

use strum::IntoEnumIterator;

use crate::{Error, Result, Status};

/// An enum whose members have stable numbers and names.
///
/// ```
/// use n4m_core::{Code, Sampler};
///
/// assert_eq!(Sampler::from_name("GP_EI")?, Sampler::GpEi);
/// assert_eq!(Sampler::from_code(8)?.name(), "gp_ei");
/// # Ok::<(), n4m_core::Error>(())
/// ```
pub trait Code: Copy + IntoEnumIterator + Into<&'static str> {
    /// What error messages call the enum.
    const WHAT: &'static str;

    /// The status that refuses an undeclared member.
    const UNDECLARED: Status = Status::InvalidArgument;

    /// The number of this member in the C ABI and in checkpoints.
    fn code(self) -> i32;

    /// The name of this member.
    fn name(self) -> &'static str {
        self.into()
    }

    /// Every member, in the order of declaration.
    fn members() -> impl Iterator<Item = Self> + Clone {
        Self::iter()
    }

    /// The member with this number.
    fn from_code(code: i32) -> Result<Self> {
        Self::iter().find(|member| member.code() == code).ok_or_else(|| undeclared::<Self>(&code))
    }

    /// The member with this name, in any letter case.
    fn from_name(name: &str) -> Result<Self> {
        Self::iter()
            .find(|member| member.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| undeclared::<Self>(&name))
    }
}

fn undeclared<T: Code>(given: &dyn std::fmt::Debug) -> Error {
    let members: Vec<_> = T::iter().map(|one| format!("{} ({})", one.name(), one.code())).collect();
    let message = format!("{} must be one of {}; got {given:?}", T::WHAT, members.join(", "));
    Error::new(T::UNDECLARED, message)
}

/// Implements [`Code`] for a `#[repr(i32)]` enum.
macro_rules! impl_code {
    ($enum:ty, $what:literal $(, $undeclared:ident)?) => {
        impl $crate::Code for $enum {
            const WHAT: &'static str = $what;
            $(const UNDECLARED: $crate::Status = $crate::Status::$undeclared;)?

            fn code(self) -> i32 {
                self as i32
            }
        }
    };
}
pub(crate) use impl_code;

impl_code!(Status, "status");
