//! Which rows each fold trains on and tests.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::memory::ensure_room;
use super::workers::piece_of;
use crate::Result;
use crate::error::ensure;
use crate::math::SplitMix64;

/// An ordered list of train/test splits of the rows of a data set.
///
/// ```
/// use n4m_core::calibration::ValidationPlan;
///
/// let plan = ValidationPlan::from_groups(&["a", "a", "b", "c", "c"], None)?;
/// assert_eq!(plan.n_folds(), 3);
/// assert_eq!(plan.splits().next(), Some((vec![2, 3, 4], vec![0, 1])));
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValidationPlan {
    n_samples: usize,
    pub(super) splits: Vec<Split>,
}

/// One fold, with its rows in ascending order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Split {
    pub test: Vec<usize>,
    /// `None` stands for all other rows, which keeps leave-one-out linear in size.
    pub train: Option<Vec<usize>>,
}

impl Split {
    pub fn train_len(&self, n_samples: usize) -> usize {
        self.train.as_ref().map_or_else(|| n_samples - self.test.len(), Vec::len)
    }

    pub fn train_rows(&self, n_samples: usize) -> Cow<'_, [usize]> {
        match &self.train {
            Some(train) => train.into(),
            None => others(&self.test, n_samples).collect(),
        }
    }
}

/// The rows of `0..n_samples` that are not in the ascending list.
pub(super) fn others(rows: &[usize], n_samples: usize) -> impl Iterator<Item = usize> {
    let starts = std::iter::once(0).chain(rows.iter().map(|row| row + 1));
    starts.zip(rows.iter().copied().chain([n_samples])).flat_map(|(start, end)| start..end)
}

impl ValidationPlan {
    /// A plan with no folds yet.
    pub fn new(n_samples: usize) -> Result<Self> {
        ensure!(n_samples >= 2, InvalidArgument, "n_samples must be at least 2, got {n_samples}");
        Ok(Self { n_samples, splits: Vec::new() })
    }

    /// Fold `k` tests the rows whose id is `k`, and trains on the others. The number of folds
    /// defaults to the largest id plus one.
    pub fn from_fold_ids(fold_ids: &[usize], n_folds: Option<usize>) -> Result<Self> {
        let n_samples = fold_ids.len();
        let n_folds =
            n_folds.unwrap_or_else(|| fold_ids.iter().max().map_or(0, |id| id.saturating_add(1)));
        check_fold_count(n_folds, n_samples, "samples")?;
        let mut sizes = vec![0; n_folds];
        for (row, &id) in fold_ids.iter().enumerate() {
            ensure!(
                id < n_folds,
                InvalidArgument,
                "fold_ids[{row}] is {id}, but must be less than the {n_folds} folds"
            );
            sizes[id] += 1;
        }
        let mut splits = Vec::with_capacity(n_folds);
        for (id, size) in sizes.into_iter().enumerate() {
            ensure!(
                size > 0,
                InvalidArgument,
                "fold_ids gives fold {id} no rows, but each of the {n_folds} folds needs one"
            );
            splits.push(Split { test: Vec::with_capacity(size), train: None });
        }
        fold_ids.iter().enumerate().for_each(|(row, &id)| splits[id].test.push(row));
        Ok(Self { n_samples, splits })
    }

    /// Folds of nearly equal size: runs of consecutive rows, or a shuffle fixed by `seed`.
    pub fn k_fold(n_samples: usize, n_folds: usize, seed: Option<u64>) -> Result<Self> {
        check_fold_count(n_folds, n_samples, "samples")?;
        let numbers = 2.0 * n_samples as f64 + 11.0 * n_folds as f64;
        ensure_room(numbers, format_args!("a plan with n_samples = {n_samples}"))?;
        let mut ids = Vec::with_capacity(n_samples);
        // The larger folds come first, as in scikit-learn's `KFold`.
        for id in 0..n_folds {
            ids.extend(std::iter::repeat_n(
                id,
                n_samples / n_folds + usize::from(id < n_samples % n_folds),
            ));
        }
        if let Some(seed) = seed {
            let mut random = SplitMix64::new(seed);
            (1..n_samples).rev().for_each(|row| ids.swap(row, random.below(row + 1)));
        }
        Self::from_fold_ids(&ids, Some(n_folds))
    }

    /// One fold for each row.
    pub fn leave_one_out(n_samples: usize) -> Result<Self> {
        Self::k_fold(n_samples, n_samples, None)
    }

    /// Keeps the rows of a group, such as the replicates of a sample, in one fold. Each group is a
    /// fold of its own, unless `n_folds` asks for fewer, which are then balanced by size.
    pub fn from_groups<G: Ord>(groups: &[G], n_folds: Option<usize>) -> Result<Self> {
        let mut members: BTreeMap<&G, Vec<usize>> = BTreeMap::new();
        groups
            .iter()
            .enumerate()
            .for_each(|(row, group)| members.entry(group).or_default().push(row));
        let mut members: Vec<Vec<usize>> = members.into_values().collect();
        if n_folds.is_some() {
            members.sort_by_key(|rows| Reverse(rows.len()));
        }
        let n_folds = n_folds.unwrap_or(members.len());
        check_fold_count(n_folds, members.len(), "groups")?;
        let mut smallest_first: BinaryHeap<_> = (0..n_folds).map(|id| Reverse((0, id))).collect();
        let mut ids = vec![0; groups.len()];
        for rows in members {
            if let Some(mut smallest) = smallest_first.peek_mut() {
                let Reverse((size, id)) = &mut *smallest;
                *size += rows.len();
                rows.into_iter().for_each(|row| ids[row] = *id);
            }
        }
        Self::from_fold_ids(&ids, Some(n_folds))
    }

    /// Appends a fold. Repeated rows and overlap are refused when the plan is used.
    pub fn add_fold(&mut self, mut train: Vec<usize>, mut test: Vec<usize>) -> Result<&mut Self> {
        let n_samples = self.n_samples;
        for (name, rows) in [("train", &mut train), ("test", &mut test)] {
            ensure!(!rows.is_empty(), InvalidArgument, "{name} indices must not be empty");
            rows.sort_unstable();
            let last = rows[rows.len() - 1];
            ensure!(
                last < n_samples,
                InvalidArgument,
                "{name} index {last} must be less than n_samples, {n_samples}"
            );
        }
        let is_complement = train.len() + test.len() == n_samples
            && others(&test, n_samples).eq(train.iter().copied());
        self.splits.push(Split { test, train: (!is_complement).then_some(train) });
        Ok(self)
    }

    /// The number of rows that the plan is for.
    pub fn n_samples(&self) -> usize {
        self.n_samples
    }

    /// The number of splits.
    pub fn n_folds(&self) -> usize {
        self.splits.len()
    }

    /// The training rows and the test rows of each fold, in ascending order.
    pub fn splits(&self) -> impl Iterator<Item = (Vec<usize>, Vec<usize>)> {
        self.splits
            .iter()
            .map(|split| (split.train_rows(self.n_samples).into(), split.test.clone()))
    }

    /// The fold that tests each row, if [`from_fold_ids`](Self::from_fold_ids) can make this plan.
    pub fn fold_ids(&self) -> Option<Vec<usize>> {
        let tested: usize = self.splits.iter().map(|split| split.test.len()).sum();
        (tested == self.n_samples && self.is_complementary()).then(|| {
            let mut ids = vec![0; self.n_samples];
            for (id, split) in self.splits.iter().enumerate() {
                split.test.iter().for_each(|&row| ids[row] = id);
            }
            ids
        })
    }

    /// The plan of a final fit: one fold that trains on every row.
    pub(super) fn all_rows(n_samples: usize) -> Self {
        Self { n_samples, splits: vec![Split { test: Vec::new(), train: None }] }
    }

    /// The rows in the smallest training set.
    pub(super) fn least_train_len(&self) -> usize {
        self.splits.iter().map(|split| split.train_len(self.n_samples)).min().unwrap_or(0)
    }

    /// Whether every fold trains on all the rows that it does not test, and no row is tested twice.
    pub(super) fn is_complementary(&self) -> bool {
        self.splits.iter().all(|split| split.train.is_none())
            && self.times_tested().iter().all(|&times| times <= 1)
    }

    /// The folds in `count` runs of nearly equal length.
    pub(super) fn runs(splits: &[Split], count: usize) -> impl Iterator<Item = &[Split]> {
        (0..count).map(move |run| &splits[piece_of(splits.len(), run, count)])
    }

    /// Refuses a plan for another number of rows, or with no fold, or whose folds leak.
    pub(super) fn check(&self, rows: usize) -> Result<()> {
        let n_samples = self.n_samples;
        ensure!(
            n_samples == rows,
            ShapeMismatch,
            "the plan is for {n_samples} samples, but X has {rows} rows"
        );
        ensure!(
            !self.splits.is_empty(),
            InvalidArgument,
            "the plan needs at least one fold, but has none"
        );
        for (fold, split) in self.splits.iter().enumerate() {
            if let Some(train) = &split.train {
                let mut used = [&train[..], &split.test].concat();
                used.sort();
                for pair in used.windows(2) {
                    let row = pair[0];
                    ensure!(
                        row != pair[1],
                        InvalidArgument,
                        "fold {fold} of the plan lists row {row} twice, but its train and test rows must all differ"
                    );
                }
            }
        }
        Ok(())
    }

    /// Refuses hold-out and repeated splits.
    pub(super) fn check_tests_each_row_once(&self) -> Result<()> {
        for (row, times) in self.times_tested().into_iter().enumerate() {
            ensure!(
                times == 1,
                InvalidArgument,
                "the plan tests row {row} in {times} folds, but selection needs each row tested exactly once; component_curve takes such plans"
            );
        }
        Ok(())
    }

    fn times_tested(&self) -> Vec<u32> {
        let mut times = vec![0; self.n_samples];
        self.splits.iter().flat_map(|split| &split.test).for_each(|&row| times[row] += 1);
        times
    }
}

fn check_fold_count(n_folds: usize, most: usize, of: &str) -> Result<()> {
    ensure!(
        (2..=most).contains(&n_folds),
        InvalidArgument,
        "the number of folds (cv) is {n_folds}, but must be at least 2 and at most the {most} {of}"
    );
    Ok(())
}
