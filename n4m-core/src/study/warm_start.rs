//! Configurations that the caller wants tried.

use rustc_hash::FxHashSet;

use crate::Result;
use crate::error::ensure;
use crate::space::CheckedSpace;

/// Positions of axes with their stored values, in the caller's order.
#[derive(Clone, Debug)]
pub(crate) struct WarmStart(Vec<(usize, f64)>);

impl WarmStart {
    pub fn new(space: &CheckedSpace, stored: &[(&str, f64)]) -> Result<Self> {
        let mut seen = FxHashSet::default();
        let admit = |&(name, value): &(&str, f64)| {
            let axis = space.axis_named(name)?;
            ensure!(seen.insert(axis), InvalidArgument, "the warm start gives {name:?} twice");
            Ok((axis, space.axes()[axis].admit(value)?))
        };
        stored.iter().map(admit).collect::<Result<_>>().map(Self)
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
