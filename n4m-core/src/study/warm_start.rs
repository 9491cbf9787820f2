//! Configurations that the caller wants tried.

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::Result;
use crate::error::ensure;
use crate::space::{CheckedSpace, Value};

/// Positions of axes with their stored values, in the caller's order.
#[derive(Clone, Debug)]
pub(crate) struct WarmStart(Vec<(usize, f64)>);

impl WarmStart {
    pub fn new(space: &CheckedSpace, stored: &[(&str, f64)]) -> Result<Self> {
        let mut seen = FxHashSet::with_capacity_and_hasher(stored.len(), FxBuildHasher);
        let mut values = Vec::with_capacity(stored.len());
        for &(name, value) in stored {
            let axis = space.axis_named(name)?;
            ensure!(seen.insert(axis), InvalidArgument, "the warm start gives {name:?} twice");
            values.push((axis, space.axes()[axis].admit(value)?));
        }
        Ok(Self(values))
    }

    /// Like [`new`](Self::new), but a choice is given as itself.
    pub fn from_values(space: &CheckedSpace, params: &[(&str, Value<'_>)]) -> Result<Self> {
        let encode =
            |&(name, value)| Ok((name, space.axes()[space.axis_named(name)?].encode(value)?));
        Self::new(space, &params.iter().map(encode).collect::<Result<Vec<_>>>()?)
    }

    pub fn values(&self) -> &[(usize, f64)] {
        &self.0
    }

    /// For each of `axes` axes, the value that it must take, if any.
    pub fn by_axis(&self, axes: usize) -> Vec<Option<f64>> {
        let mut fixed = vec![None; axes];
        for &(axis, value) in &self.0 {
            fixed[axis] = Some(value);
        }
        fixed
    }
}
