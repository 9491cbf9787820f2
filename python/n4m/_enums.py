"""The enums of the API. Their numbers are those of the C ABI and of checkpoints."""

from enum import IntEnum


class _Code(IntEnum):
    """Lets the native code tell a member of the wrong enum from a plain integer."""


class Sampler(_Code):
    """The algorithm that proposes trials."""

    RANDOM = 0
    SOBOL = 1
    LHS = 2
    TERNARY = 3
    GA = 4
    PSO = 5
    CMAES = 6
    TPE = 7
    GP_EI = 8


class Pruner(_Code):
    """The rule that ends unpromising trials early."""

    NONE = 0
    MEDIAN = 1
    ASHA = 2
    HYPERBAND = 3
    RACING = 4


class Direction(_Code):
    """Which scores are better. `AUTO` follows the metric."""

    AUTO = 0
    MINIMIZE = 1
    MAXIMIZE = 2


class EvalMode(_Code):
    """How repeated evaluations are combined. Only `MEAN` is implemented."""

    BEST = 0
    MEAN = 1
    ROBUST_BEST = 2


class Metric(_Code):
    """What a score measures."""

    RMSE = 0
    MSE = 1
    MAE = 2
    R2 = 3
    ACCURACY = 16
    BALANCED_ACCURACY = 17
    F1 = 18
    LOGLOSS = 19


class Algorithm(_Code):
    """An estimator. The discriminant, multi-block, local and AOM variants are reserved."""

    PLS_REGRESSION = 0
    PLS_CANONICAL = 1
    PLS_SVD = 2
    PLS_DA = 3
    OPLS = 4
    OPLS_DA = 5
    SPARSE_PLS = 6
    MB_PLS = 7
    LW_PLS = 8
    AOM_PLS = 9
    PCR = 10


class TrialStatus(_Code):
    """Where a trial stands. Every state but `RUNNING` is final."""

    RUNNING = 0
    COMPLETED = 1
    PRUNED = 2
    FAILED = 3
    CANCELLED = 4


class ParameterKind(_Code):
    """The kind of an axis."""

    INT = 0
    FLOAT = 1
    LOG_INT = 2
    LOG_FLOAT = 3
    CATEGORICAL = 4
    ORDINAL = 5
    SORTED_TUPLE = 6


class CategoryType(_Code):
    """The type of the choices of a categorical axis."""

    STR = 0
    INT = 1
    FLOAT = 2
    BOOL = 3


class ConstraintKind(_Code):
    """Three hard constraints, which rule configurations out, and two kinds of condition."""

    MUTEX_GROUP = 0
    REQUIRES = 1
    EXCLUDE = 2
    CONDITION_IN = 3
    CONDITION_NOT_IN = 4
