//! What the adaptive samplers share: the space as a unit cube, what is known of the trials in it,
//! clouds of candidates, and a Gaussian process.

mod archive;
mod avoid;
mod centres;
mod cloud;
mod cube;
mod distance;
mod novelty;
mod process;
mod targets;

pub(super) use archive::{Archive, Elite, rank};
pub(super) use avoid::Avoider;
pub(super) use centres::Centres;
pub(super) use cloud::{Cloud, Step, normal};
pub(super) use cube::Cube;
pub(super) use distance::Metric;
pub(super) use process::Process;
