//! A portable ask/tell hyperparameter optimizer, with cross-validated selection of PLS-family
//! models.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod error;
mod math;

pub use error::{Error, Result, Status};
