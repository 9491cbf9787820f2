//! The C names of the core's enums. Only their numbers cross the boundary.

/// The kind of an axis, as the trace gives it.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum n4m_param_kind_t {
    N4M_PARAM_INT = 0,
    N4M_PARAM_FLOAT = 1,
    N4M_PARAM_LOG_INT = 2,
    N4M_PARAM_LOG_FLOAT = 3,
    N4M_PARAM_CATEGORICAL = 4,
    N4M_PARAM_ORDINAL = 5,
    N4M_PARAM_SORTED_TUPLE = 6,
}

/// The type of the choices of an axis: `const char*`, `int64_t`, `double`, or `int32_t` 0 and 1.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum n4m_cat_type_t {
    N4M_CAT_STR = 0,
    N4M_CAT_INT = 1,
    N4M_CAT_FLOAT = 2,
    N4M_CAT_BOOL = 3,
}

/// Three hard constraints, which rule draws out, and two conditions, which switch an axis on.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum n4m_constraint_kind_t {
    N4M_CONSTRAINT_MUTEX_GROUP = 0,
    N4M_CONSTRAINT_REQUIRES = 1,
    N4M_CONSTRAINT_EXCLUDE = 2,
    N4M_CONSTRAINT_CONDITION_IN = 3,
    N4M_CONSTRAINT_CONDITION_NOT_IN = 4,
}

/// The algorithm that proposes trials.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum n4m_sampler_kind_t {
    N4M_SAMPLER_RANDOM = 0,
    N4M_SAMPLER_SOBOL = 1,
    N4M_SAMPLER_LHS = 2,
    N4M_SAMPLER_TERNARY = 3,
    N4M_SAMPLER_GA = 4,
    N4M_SAMPLER_PSO = 5,
    N4M_SAMPLER_CMAES = 6,
    N4M_SAMPLER_TPE = 7,
    N4M_SAMPLER_GP_EI = 8,
}

/// The rule that ends unpromising trials early.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum n4m_pruner_kind_t {
    N4M_PRUNER_NONE = 0,
    N4M_PRUNER_MEDIAN = 1,
    N4M_PRUNER_ASHA = 2,
    N4M_PRUNER_HYPERBAND = 3,
    N4M_PRUNER_RACING = 4,
}

/// Which scores are better. AUTO maximizes R2, ACCURACY, BALANCED_ACCURACY and F1.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum n4m_opt_direction_t {
    N4M_OPT_AUTO = 0,
    N4M_OPT_MINIMIZE = 1,
    N4M_OPT_MAXIMIZE = 2,
}

/// How repeated evaluations are combined. Only MEAN is implemented.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum n4m_eval_mode_t {
    N4M_EVAL_BEST = 0,
    N4M_EVAL_MEAN = 1,
    N4M_EVAL_ROBUST_BEST = 2,
}

/// What a score measures. Selection takes the first four.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum n4m_metric_t {
    N4M_METRIC_RMSE = 0,
    N4M_METRIC_MSE = 1,
    N4M_METRIC_MAE = 2,
    N4M_METRIC_R2 = 3,
    N4M_METRIC_ACCURACY = 16,
    N4M_METRIC_BALANCED_ACCURACY = 17,
    N4M_METRIC_F1 = 18,
    N4M_METRIC_LOGLOSS = 19,
}

/// The score that running trials are assumed to have. Only NONE is implemented.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum n4m_liar_kind_t {
    N4M_LIAR_NONE = 0,
    N4M_LIAR_MIN = 1,
    N4M_LIAR_MEAN = 2,
    N4M_LIAR_MAX = 3,
}

/// Where a trial stands. Every state but RUNNING is final.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum n4m_trial_status_t {
    N4M_TRIAL_RUNNING = 0,
    N4M_TRIAL_COMPLETED = 1,
    N4M_TRIAL_PRUNED = 2,
    N4M_TRIAL_FAILED = 3,
    N4M_TRIAL_CANCELLED = 4,
}

#[cfg(test)]
mod tests {
    use n4m_core::calibration::Algorithm;
    use n4m_core::space::{CategoryType, ConstraintKind, ParameterKind};
    use n4m_core::study::{EvalMode, Liar, TrialStatus};
    use n4m_core::{Code, Direction, Metric, Pruner, Sampler};

    fn assert_declared<T: Code>(prefix: &str) {
        let headers = concat!(
            include_str!("../../include/n4m/n4m.h"),
            include_str!("../../include/n4m/optimization.h")
        );
        for member in T::members() {
            let line =
                format!("N4M_{prefix}_{} = {},", member.name().to_uppercase(), member.code());
            assert!(headers.contains(&line), "the headers lack {line}");
        }
    }

    #[test]
    fn the_headers_declare_every_member_with_the_number_that_the_core_gives_it() {
        assert_declared::<Algorithm>("ALGO");
        assert_declared::<ParameterKind>("PARAM");
        assert_declared::<CategoryType>("CAT");
        assert_declared::<ConstraintKind>("CONSTRAINT");
        assert_declared::<Sampler>("SAMPLER");
        assert_declared::<Pruner>("PRUNER");
        assert_declared::<Direction>("OPT");
        assert_declared::<EvalMode>("EVAL");
        assert_declared::<Metric>("METRIC");
        assert_declared::<Liar>("LIAR");
        assert_declared::<TrialStatus>("TRIAL");
    }
}
