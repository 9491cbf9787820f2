/*
 * n4m: the ask/tell optimizer, and cross-validated selection of PLS-family models.
 *
 * The conventions of n4m.h hold here too. Threads may share an optimizer and its trials.
 *
 * SPDX-License-Identifier: MIT
 */

#ifndef N4M_OPTIMIZATION_H
#define N4M_OPTIMIZATION_H

/* Written by `make headers` from n4m-capi/src. Do not edit. */

#include "n4m.h"

/**
 * The scalar "trace_format_version" of a trace.
 */
#define N4M_TRIAL_TRACE_FORMAT_VERSION 1

/**
 * The algorithm that proposes trials.
 */
typedef enum n4m_sampler_kind_t {
    N4M_SAMPLER_RANDOM = 0,
    N4M_SAMPLER_SOBOL = 1,
    N4M_SAMPLER_LHS = 2,
    N4M_SAMPLER_TERNARY = 3,
    N4M_SAMPLER_GA = 4,
    N4M_SAMPLER_PSO = 5,
    N4M_SAMPLER_CMAES = 6,
    N4M_SAMPLER_TPE = 7,
    N4M_SAMPLER_GP_EI = 8,
} n4m_sampler_kind_t;

/**
 * The rule that ends unpromising trials early.
 */
typedef enum n4m_pruner_kind_t {
    N4M_PRUNER_NONE = 0,
    N4M_PRUNER_MEDIAN = 1,
    N4M_PRUNER_ASHA = 2,
    N4M_PRUNER_HYPERBAND = 3,
    N4M_PRUNER_RACING = 4,
} n4m_pruner_kind_t;

/**
 * Which scores are better. AUTO maximizes R2, ACCURACY, BALANCED_ACCURACY and F1.
 */
typedef enum n4m_opt_direction_t {
    N4M_OPT_AUTO = 0,
    N4M_OPT_MINIMIZE = 1,
    N4M_OPT_MAXIMIZE = 2,
} n4m_opt_direction_t;

/**
 * How repeated evaluations are combined. Only MEAN is implemented.
 */
typedef enum n4m_eval_mode_t {
    N4M_EVAL_BEST = 0,
    N4M_EVAL_MEAN = 1,
    N4M_EVAL_ROBUST_BEST = 2,
} n4m_eval_mode_t;

/**
 * What a score measures. Selection takes the first four.
 */
typedef enum n4m_metric_t {
    N4M_METRIC_RMSE = 0,
    N4M_METRIC_MSE = 1,
    N4M_METRIC_MAE = 2,
    N4M_METRIC_R2 = 3,
    N4M_METRIC_ACCURACY = 16,
    N4M_METRIC_BALANCED_ACCURACY = 17,
    N4M_METRIC_F1 = 18,
    N4M_METRIC_LOGLOSS = 19,
} n4m_metric_t;

/**
 * The score that running trials are assumed to have. Only NONE is implemented.
 */
typedef enum n4m_liar_kind_t {
    N4M_LIAR_NONE = 0,
    N4M_LIAR_MIN = 1,
    N4M_LIAR_MEAN = 2,
    N4M_LIAR_MAX = 3,
} n4m_liar_kind_t;

/**
 * Where a trial stands. Every state but RUNNING is final.
 */
typedef enum n4m_trial_status_t {
    N4M_TRIAL_RUNNING = 0,
    N4M_TRIAL_COMPLETED = 1,
    N4M_TRIAL_PRUNED = 2,
    N4M_TRIAL_FAILED = 3,
    N4M_TRIAL_CANCELLED = 4,
} n4m_trial_status_t;

/**
 * The type of the choices of an axis: `const char*`, `int64_t`, `double`, or `int32_t` 0 and 1.
 */
typedef enum n4m_cat_type_t {
    N4M_CAT_STR = 0,
    N4M_CAT_INT = 1,
    N4M_CAT_FLOAT = 2,
    N4M_CAT_BOOL = 3,
} n4m_cat_type_t;

/**
 * Three hard constraints, which rule draws out, and two conditions, which switch an axis on.
 */
typedef enum n4m_constraint_kind_t {
    N4M_CONSTRAINT_MUTEX_GROUP = 0,
    N4M_CONSTRAINT_REQUIRES = 1,
    N4M_CONSTRAINT_EXCLUDE = 2,
    N4M_CONSTRAINT_CONDITION_IN = 3,
    N4M_CONSTRAINT_CONDITION_NOT_IN = 4,
} n4m_constraint_kind_t;

/**
 * The kind of an axis, as the trace gives it.
 */
typedef enum n4m_param_kind_t {
    N4M_PARAM_INT = 0,
    N4M_PARAM_FLOAT = 1,
    N4M_PARAM_LOG_INT = 2,
    N4M_PARAM_LOG_FLOAT = 3,
    N4M_PARAM_CATEGORICAL = 4,
    N4M_PARAM_ORDINAL = 5,
    N4M_PARAM_SORTED_TUPLE = 6,
} n4m_param_kind_t;

typedef struct n4m_optimizer_s n4m_optimizer_s;

typedef struct n4m_search_space_s n4m_search_space_s;

typedef struct n4m_trial_s n4m_trial_s;

/**
 * Ordered axes with their constraints. Each `add` refuses what is wrong with its own arguments
 * and then changes nothing; `n4m_optimizer_create` checks the whole. Bounds are inclusive.
 */
typedef struct n4m_search_space_s n4m_search_space_t;

/**
 * The settings of a study. Call `n4m_optimizer_options_init` before setting any.
 */
typedef struct n4m_optimizer_options_t {
    /**
     * The size of the caller's struct. A larger one is read as far as this one goes.
     */
    uint64_t struct_size;
    enum n4m_sampler_kind_t sampler;
    enum n4m_pruner_kind_t pruner;
    enum n4m_opt_direction_t direction;
    enum n4m_eval_mode_t eval_mode;
    enum n4m_metric_t metric;
    enum n4m_liar_kind_t liar;
    /**
     * The trials before TPE and GP_EI use their models, the size of the LHS design, and the
     * peers that the MEDIAN pruner needs.
     */
    int32_t n_startup_trials;
    uint64_t seed;
    /**
     * The age of the study from which an ask gives `N4M_ERR_CANCELLED`; 0 for no limit.
     */
    double timeout_seconds;
    /**
     * The steps of a full trial. Required by HYPERBAND, and 0 otherwise.
     */
    int32_t max_resource;
    /**
     * One trial in this many passes a rung of ASHA or HYPERBAND; 0 means 3.
     */
    int32_t reduction_factor;
    /**
     * Must be zero.
     */
    uint8_t reserved[56];
} n4m_optimizer_options_t;

/**
 * A study. It owns its trials. Calls from several threads take turns.
 */
typedef struct n4m_optimizer_s n4m_optimizer_t;

/**
 * A proposed configuration and what became of it. Its address and its labels are valid until its
 * optimizer is destroyed. A parameter that is inactive still has a legal value.
 */
typedef struct n4m_trial_s n4m_trial_t;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Lets an optimizer choose the settings of an estimator that cross-validate best. The space holds
 * "n_components", and for SPARSE_PLS that, "sparsity_lambda" or both. The plan must test every
 * row once, and there must be no pruner. Nothing is fitted on all rows.
 *
 * The result is the trace, plus the scalars "best_score", "metric", "estimator", "timed_out",
 * "requested_trials" and "best.<name>" for each axis. Release it with `n4m_method_result_destroy`.
 */
n4m_status_t n4m_finetune_estimator(n4m_context_t *ctx,
                                    n4m_algorithm_t estimator,
                                    const n4m_matrix_view_t *x,
                                    const n4m_matrix_view_t *y,
                                    const n4m_validation_plan_t *plan,
                                    const n4m_search_space_t *space,
                                    const struct n4m_optimizer_options_t *options,
                                    int32_t n_trials,
                                    n4m_method_result_t **out);

/**
 * Starts a study on a copy of the space. Release it with `n4m_optimizer_destroy`.
 */
n4m_status_t n4m_optimizer_create(n4m_context_t *ctx,
                                  const n4m_search_space_t *space,
                                  const struct n4m_optimizer_options_t *options,
                                  n4m_optimizer_t **out);

/**
 * Releases a study, with its trials and their labels.
 */
void n4m_optimizer_destroy(n4m_optimizer_t *optimizer);

/**
 * Queues `n` values for a coming ask; the sampler fills in the other axes. A categorical or
 * ordinal axis takes the index of its choice.
 */
n4m_status_t n4m_optimizer_enqueue(n4m_optimizer_t *optimizer,
                                   const char *const *names,
                                   const double *values,
                                   int32_t n);

/**
 * Proposes a trial, which the optimizer owns. Gives `N4M_ERR_CANCELLED` after the timeout, and
 * `N4M_ERR_INVALID_ARGUMENT` while the last generation is not told or if no draw is feasible.
 */
n4m_status_t n4m_optimizer_ask(n4m_optimizer_t *optimizer, n4m_trial_t **out);

/**
 * Asks up to `n` times. The end of a generation or the timeout cuts the batch short, which is an
 * error only before its first trial. Whatever the status, the first `*out_count` of the `n` slots
 * hold running trials and the others NULL. `out_trials` is optional when `n` is 0.
 */
n4m_status_t n4m_optimizer_ask_batch(n4m_optimizer_t *optimizer,
                                     int32_t n,
                                     n4m_trial_t **out_trials,
                                     int32_t *out_count);

/**
 * Completes a trial with a finite score.
 */
n4m_status_t n4m_optimizer_tell(n4m_optimizer_t *optimizer, int64_t id, double score);

/**
 * Ends a trial. Repeating its outcome is harmless; changing it is refused. `score` counts only
 * for COMPLETED. FAILED and CANCELLED take an optional `error`: a plain message, or
 * "n4m.error.v1|CODE|0 or 1|message", whose digit says whether a retry might succeed.
 */
n4m_status_t n4m_optimizer_tell_result(n4m_optimizer_t *optimizer,
                                       int64_t id,
                                       enum n4m_trial_status_t status,
                                       double score,
                                       const char *error);

/**
 * Reports the score of a running trial at a step above its last one. The optional
 * `out_should_prune` becomes 1 if the pruner has ended the trial, and 0 in every other case.
 */
n4m_status_t n4m_optimizer_tell_intermediate(n4m_optimizer_t *optimizer,
                                             int64_t id,
                                             int32_t step,
                                             double score,
                                             int32_t *out_should_prune);

/**
 * The completed trial with the best score, the first among equals, or `N4M_ERR_NOT_FITTED`.
 * `out_score` is optional.
 */
n4m_status_t n4m_optimizer_best(const n4m_optimizer_t *optimizer,
                                n4m_trial_t **out,
                                double *out_score);

/**
 * Copies the trials from `since_id` on into a trace. Release it with `n4m_method_result_destroy`.
 */
n4m_status_t n4m_optimizer_get_trials(const n4m_optimizer_t *optimizer,
                                      int64_t since_id,
                                      n4m_method_result_t **out);

/**
 * Writes the whole study as an N4MOPT checkpoint: the `8 * cols` bytes that `n4m_array_view`
 * describes. Release the array with `n4m_array_free`.
 */
n4m_status_t n4m_optimizer_save(const n4m_optimizer_t *optimizer, n4m_array_t **out);

/**
 * Restores a study from a checkpoint. Release it with `n4m_optimizer_destroy`.
 */
n4m_status_t n4m_optimizer_load(n4m_context_t *ctx,
                                const uint8_t *bytes,
                                uint64_t n_bytes,
                                n4m_optimizer_t **out);

/**
 * Sets `*out_equal` to 1 if both studies have the same space and options, whatever their trials.
 */
n4m_status_t n4m_optimizer_configuration_matches(const n4m_optimizer_t *a,
                                                 const n4m_optimizer_t *b,
                                                 int32_t *out_equal);

/**
 * Fills in the defaults: the RANDOM sampler, no pruner, RMSE, and 10 start-up trials. The
 * pointer is optional.
 */
void n4m_optimizer_options_init(struct n4m_optimizer_options_t *options);

/**
 * Makes an empty space. Release it with `n4m_search_space_destroy`.
 */
n4m_status_t n4m_search_space_create(n4m_search_space_t **out);

/**
 * Releases a space. Optimizers keep their own copies.
 */
void n4m_search_space_destroy(n4m_search_space_t *space);

/**
 * Appends the integers `low + k * step` up to `high`. A log axis needs `low > 0` and step 1.
 */
n4m_status_t n4m_search_space_add_int(n4m_search_space_t *space,
                                      const char *name,
                                      int64_t low,
                                      int64_t high,
                                      int64_t step,
                                      int32_t log);

/**
 * Appends floats, on a grid unless `step` is 0. A log axis needs `low > 0` and step 0.
 */
n4m_status_t n4m_search_space_add_float(n4m_search_space_t *space,
                                        const char *name,
                                        double low,
                                        double high,
                                        double step,
                                        int32_t log);

/**
 * Appends `n` distinct choices without an order. `value_type` says what `values` points to.
 */
n4m_status_t n4m_search_space_add_categorical(n4m_search_space_t *space,
                                              const char *name,
                                              enum n4m_cat_type_t value_type,
                                              const void *values,
                                              int32_t n);

/**
 * Appends `n` distinct numbers whose given order, sorted or not, says which are neighbours.
 */
n4m_status_t n4m_search_space_add_ordinal(n4m_search_space_t *space,
                                          const char *name,
                                          const double *values,
                                          int32_t n);

/**
 * Appends `length` numbers in ascending order, ties allowed, read as "name#0", "name#1" and so on.
 */
n4m_status_t n4m_search_space_add_sorted_tuple(n4m_search_space_t *space,
                                               const char *name,
                                               int32_t length,
                                               double low,
                                               double high,
                                               int32_t element_is_int);

/**
 * Appends a constraint on `n` axes, each with the label of one of its choices or with none (a NULL
 * array, a NULL entry or ""). A condition names its child, already declared, and then its parent.
 */
n4m_status_t n4m_search_space_add_constraint(n4m_search_space_t *space,
                                             enum n4m_constraint_kind_t kind,
                                             const char *const *params,
                                             const char *const *labels,
                                             int32_t n);

/**
 * The number of axes. A tuple counts once.
 */
n4m_status_t n4m_search_space_num_params(const n4m_search_space_t *space, int32_t *out);

/**
 * The id by which the trial is told. Ids count from 0.
 */
n4m_status_t n4m_trial_get_id(const n4m_trial_t *trial, int64_t *out);

/**
 * The step of the latest intermediate report, or 0 without one.
 */
n4m_status_t n4m_trial_get_rung(const n4m_trial_t *trial, int32_t *out);

/**
 * Where the trial stands.
 */
n4m_status_t n4m_trial_get_status(const n4m_trial_t *trial, enum n4m_trial_status_t *out);

/**
 * The seconds from the ask to the end, or 0 while the trial runs.
 */
n4m_status_t n4m_trial_get_duration(const n4m_trial_t *trial, double *out);

/**
 * The value of any parameter as a number. A string gives its index, and a boolean 0 or 1.
 */
n4m_status_t n4m_trial_get_float(const n4m_trial_t *trial, const char *name, double *out);

/**
 * What `n4m_trial_get_float` gives, rounded with halves away from zero.
 */
n4m_status_t n4m_trial_get_int(const n4m_trial_t *trial, const char *name, int64_t *out);

/**
 * Sets `*out` to 1 if the conditions of the parameter are met, and else to 0.
 */
n4m_status_t n4m_trial_is_active(const n4m_trial_t *trial, const char *name, int32_t *out);

/**
 * The index and the label of the choice, or -1 and "" on an axis without choices. Both outputs
 * are optional.
 */
n4m_status_t n4m_trial_get_category(const n4m_trial_t *trial,
                                    const char *name,
                                    int32_t *out_index,
                                    const char **out_label);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* N4M_OPTIMIZATION_H */
