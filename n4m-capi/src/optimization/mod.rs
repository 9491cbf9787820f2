//! n4m: the ask/tell optimizer, and cross-validated selection of PLS-family models.
//!
//! The conventions of n4m.h hold here too. Threads may share an optimizer and its trials.

mod enums;
mod finetune;
mod optimizer;
mod options;
mod space;
mod trace;
mod trial;

pub use enums::*;
pub use finetune::*;
pub use optimizer::*;
pub use options::*;
pub use space::*;
pub use trace::*;
pub use trial::*;
