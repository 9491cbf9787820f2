//! A portable ask/tell hyperparameter optimizer, with cross-validated selection of PLS-family
//! models.
//!
//! Describe the parameters in a [`SearchSpace`], then let an [`Optimizer`] propose trials and tell
//! it how each one scored. The same space, options and events give the same proposals, bit for
//! bit, on every platform.
//!
//! ```
//! use n4m_core::{Domain, Optimizer, Options, Sampler, SearchSpace};
//!
//! let mut space = SearchSpace::new();
//! space.add("x", Domain::float(-1.0, 1.0))?.add("degree", Domain::int(1, 4))?;
//!
//! let options = Options { sampler: Sampler::Sobol, ..Options::default() };
//! let mut optimizer = Optimizer::new(&space, options)?;
//! for _ in 0..32 {
//!     let trial = optimizer.ask()?;
//!     let (id, x) = (trial.id(), trial.param("x")?.as_float());
//!     optimizer.tell(id, (x - 0.5) * (x - 0.5))?;
//! }
//! assert_eq!(optimizer.best()?.param("x")?.as_float(), 0.5);
//! # Ok::<(), n4m_core::Error>(())
//! ```
//!
//! [`calibration`] cross-validates, selects and fits models on [`ndarray`] arrays.

#![forbid(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations)]

pub mod calibration;
pub mod checkpoint;
mod code;
mod error;
mod math;
mod pruners;
mod samplers;
pub mod space;
pub mod study;

pub use code::Code;
pub use error::{Error, Result, Status};
/// The version of ndarray whose arrays [`calibration`] takes and gives.
pub use ndarray;
pub use space::{Domain, SearchSpace, Value};
pub use study::{Direction, Metric, Optimizer, Options, Outcome, Pruner, Sampler, Trial};

/// The version of this library.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The major, minor and patch version of the C ABI that the bindings offer.
#[doc(hidden)]
pub const ABI_VERSION: (u32, u32, u32) = (2, 2, 0);

#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
