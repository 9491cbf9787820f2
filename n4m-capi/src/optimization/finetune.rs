//! Cross-validated selection.

use std::mem::MaybeUninit;

use n4m_core::calibration::{Control, Finetune, Selection};
use n4m_core::{Code, Result};

use super::{n4m_optimizer_options_t, n4m_search_space_t, options, trace};
use crate::base::{
    create_in, n4m_algorithm_t, n4m_context_t, n4m_matrix_view_t, n4m_method_result_t,
    n4m_status_t, n4m_validation_plan_t,
};
use crate::boundary::{invalid, member, non_null, shared};

/// Lets an optimizer choose the settings of an estimator that cross-validate best. The space holds
/// "n_components", and for SPARSE_PLS that, "sparsity_lambda" or both. The plan must test every
/// row once, and there must be no pruner. Nothing is fitted on all rows.
///
/// The result is the trace, plus the scalars "best_score", "metric", "estimator", "timed_out",
/// "requested_trials" and "best.<name>" for each axis. Release it with `n4m_method_result_destroy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_finetune_estimator(
    ctx: *mut n4m_context_t,
    estimator: MaybeUninit<n4m_algorithm_t>,
    x: *const n4m_matrix_view_t,
    y: *const n4m_matrix_view_t,
    plan: *const n4m_validation_plan_t,
    space: *const n4m_search_space_t,
    options: *const n4m_optimizer_options_t,
    n_trials: i32,
    out: *mut *mut n4m_method_result_t,
) -> n4m_status_t {
    unsafe {
        create_in(ctx, out, |context| {
            let (x, y) = (shared(x, "X")?, shared(y, "Y")?);
            let (plan, space) = (shared(plan, "plan")?, shared(space, "space")?);
            non_null(options, "options")?;
            if n_trials < 1 {
                return Err(invalid(format!("n_trials must be at least 1, got {n_trials}")));
            }
            let mut search = Finetune::new(member(estimator)?, n_trials as usize);
            search.options = options::read(options)?;
            // Faults of the settings outrank those of the data, which converting it may find.
            search.check(&space.space)?;
            space.check_deferred()?;

            let (x, y) = (x.samples("X")?, y.samples("Y")?);
            let plan = plan.for_rows(x.rows())?;
            let control = Control { threads: context.threads(), monitor: None };
            to_result(&search, &search.run(x, y, &plan, &space.space, control)?)
        })
    }
}

fn to_result(search: &Finetune, selection: &Selection) -> Result<n4m_method_result_t> {
    let mut result = trace::to_result(&selection.optimizer.trace(0)?);
    result.scalars.extend([
        ("best_score", selection.best_score),
        ("metric", search.options.metric.code().into()),
        ("estimator", search.algorithm.code().into()),
        ("timed_out", selection.timed_out.into()),
        ("requested_trials", search.n_trials as f64),
    ]);
    let best = selection.optimizer.best()?;
    for key in ["best.n_components", "best.sparsity_lambda"] {
        if let Ok(param) = best.param(key.trim_start_matches("best.")) {
            result.scalars.insert(key, param.as_float());
        }
    }
    Ok(result)
}
