//! Validation plans. C may give the size last and any indices; only a selection refuses them.

use std::borrow::Cow;

use n4m_core::calibration::ValidationPlan;
use n4m_core::{Error, Result, Status};

use super::n4m_status_t;
use crate::boundary::{answer, create, destroy, elements, exclusive, guard, invalid, shared};

#[derive(Default)]
pub struct n4m_validation_plan_s {
    n_samples: i64,
    /// The first folds, while the core takes them as they come. It keeps no training rows that
    /// are just "all others", so leave-one-out stays linear in size.
    accepted: Option<ValidationPlan>,
    /// The training rows and the test rows of the remaining folds, as given.
    pending: Vec<[Vec<i64>; 2]>,
}

/// An ordered list of train/test splits. `n4m_finetune_estimator` checks its indices.
pub type n4m_validation_plan_t = n4m_validation_plan_s;

impl n4m_validation_plan_s {
    /// The plan as the core takes it, for data with this many rows.
    pub(crate) fn for_rows(&self, rows: usize) -> Result<Cow<'_, ValidationPlan>> {
        let mut plan = match &self.accepted {
            _ if self.n_samples != rows as i64 => {
                let message =
                    format!("the plan is for {} samples, but X has {rows} rows", self.n_samples);
                return Err(Error::new(Status::ShapeMismatch, message));
            }
            Some(plan) => Cow::Borrowed(plan),
            None => Cow::Owned(ValidationPlan::new(rows)?),
        };
        for [train, test] in &self.pending {
            if let Some(row) = train.iter().chain(test).find(|&&row| row < 0) {
                return Err(invalid(format!(
                    "an index of the plan is {row}, but none may be negative"
                )));
            }
            append(plan.to_mut(), train, test)?;
        }
        Ok(plan)
    }

    fn resize(&mut self, n_samples: i64) {
        let fresh = usize::try_from(n_samples).ok().and_then(|n| ValidationPlan::new(n).ok());
        if let Some(old) = std::mem::replace(&mut self.accepted, fresh) {
            let signed = |rows: Vec<usize>| rows.into_iter().map(|row| row as i64).collect();
            self.pending.splice(..0, old.splits().map(|(train, test)| [train, test].map(signed)));
        }
        self.n_samples = n_samples;
    }

    fn push(&mut self, train: &[i64], test: &[i64]) {
        let open = self.accepted.as_mut().filter(|_| self.pending.is_empty());
        if open.is_none_or(|plan| append(plan, train, test).is_err()) {
            self.pending.push([train.to_vec(), test.to_vec()]);
        }
    }
}

/// A negative index becomes one that is too large for any plan.
fn append(plan: &mut ValidationPlan, train: &[i64], test: &[i64]) -> Result<()> {
    let unsigned = |&row: &i64| usize::try_from(row as u64).unwrap_or(usize::MAX);
    plan.add_fold(train.iter().map(unsigned).collect(), test.iter().map(unsigned).collect())
        .map(drop)
}

/// Makes a plan of no samples and no folds. Release it with `n4m_validation_plan_destroy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_validation_plan_create(
    out: *mut *mut n4m_validation_plan_t,
) -> n4m_status_t {
    guard(|| unsafe { create(out, || Ok(n4m_validation_plan_s::default())) })
}

/// Releases a plan.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_validation_plan_destroy(plan: *mut n4m_validation_plan_t) {
    unsafe { destroy(plan) }
}

/// Sets the number of rows that the plan is for. Folds take less memory if this comes first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_validation_plan_set_n_samples(
    plan: *mut n4m_validation_plan_t,
    n_samples: i64,
) -> n4m_status_t {
    guard(|| {
        let plan = unsafe { exclusive(plan, "plan") }?;
        if n_samples < 0 {
            return Err(invalid(format!("n_samples must not be negative, got {n_samples}")));
        }
        if n_samples != plan.n_samples {
            plan.resize(n_samples);
        }
        Ok(())
    })
}

/// Appends a fold of at least one training row and one test row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_validation_plan_add_fold(
    plan: *mut n4m_validation_plan_t,
    train: *const i64,
    n_train: i64,
    test: *const i64,
    n_test: i64,
) -> n4m_status_t {
    guard(|| unsafe {
        let plan = exclusive(plan, "plan")?;
        if n_train < 1 || n_test < 1 {
            let given = format!("{n_train} and {n_test}");
            return Err(invalid(format!("n_train and n_test must be at least 1, got {given}")));
        }
        plan.push(elements(train, n_train, "train")?, elements(test, n_test, "test")?);
        Ok(())
    })
}

/// The number of rows that the plan is for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_validation_plan_get_n_samples(
    plan: *const n4m_validation_plan_t,
    out: *mut i64,
) -> n4m_status_t {
    guard(|| unsafe { answer(out, || Ok(shared(plan, "plan")?.n_samples)) })
}

/// The number of folds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_validation_plan_get_n_folds(
    plan: *const n4m_validation_plan_t,
    out: *mut i32,
) -> n4m_status_t {
    guard(|| unsafe {
        let plan = shared(plan, "plan")?;
        let accepted = plan.accepted.as_ref().map_or(0, ValidationPlan::n_folds);
        answer(out, || Ok((accepted + plan.pending.len()) as i32))
    })
}
