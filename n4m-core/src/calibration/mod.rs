//! PLS-family models: fitting them, cross-validating them and choosing among them.
//!
//! An [`Estimator`] names a model. [`Estimator::curve`] scores every number of components under a
//! [`ValidationPlan`], [`Finetune`] lets an optimizer choose, and [`Estimator::fit`] gives the
//! [`Model`]. Scores are the same bits at any thread count, and agree to about 1e-9 between CPUs.

mod control;
mod curve;
mod dense;
mod engine;
mod estimator;
mod finetune;
mod linear_map;
mod memory;
mod metrics;
mod model;
mod plan;
mod routes;
mod samples;
mod schema;
mod workers;

pub use control::{Control, Progress};
pub use curve::Curve;
pub use estimator::{Algorithm, Estimator};
pub use finetune::{Finetune, Selection};
pub use linear_map::LinearMap;
pub use model::{Block, Model};
pub use plan::ValidationPlan;
pub use samples::{Float, Samples};
