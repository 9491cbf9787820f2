//! n4m: statuses, contexts, matrices, results and validation plans.
//!
//! A NULL pointer gives `N4M_ERR_NULL_POINTER` unless it is called optional. Destructors accept
//! NULL. Inputs are copied, text is UTF-8, and an output handle is NULL after a failure.

mod context;
mod enums;
mod matrix;
mod plan;
mod result;
mod version;

pub use context::*;
pub use enums::*;
pub use matrix::*;
pub use plan::*;
pub use result::*;
pub use version::*;
