/* The sizes, offsets and numbers that compiled programs rely on. Also compiles as C++. */
#include <assert.h>

#include "check.h"

#define AT(type, field, offset) static_assert(offsetof(type, field) == offset, #field)
#define ENUM(type, last, number) static_assert(sizeof(type) == 4 && last == number, #type)

static_assert(sizeof(n4m_matrix_view_t) == 48, "view");
AT(n4m_matrix_view_t, data, 0);
AT(n4m_matrix_view_t, rows, 8);
AT(n4m_matrix_view_t, cols, 16);
AT(n4m_matrix_view_t, row_stride, 24);
AT(n4m_matrix_view_t, col_stride, 32);
AT(n4m_matrix_view_t, dtype, 40);
AT(n4m_matrix_view_t, reserved0, 44);

static_assert(sizeof(n4m_optimizer_options_t) == 120, "options");
AT(n4m_optimizer_options_t, struct_size, 0);
AT(n4m_optimizer_options_t, sampler, 8);
AT(n4m_optimizer_options_t, pruner, 12);
AT(n4m_optimizer_options_t, direction, 16);
AT(n4m_optimizer_options_t, eval_mode, 20);
AT(n4m_optimizer_options_t, metric, 24);
AT(n4m_optimizer_options_t, liar, 28);
AT(n4m_optimizer_options_t, n_startup_trials, 32);
AT(n4m_optimizer_options_t, seed, 40);
AT(n4m_optimizer_options_t, timeout_seconds, 48);
AT(n4m_optimizer_options_t, max_resource, 56);
AT(n4m_optimizer_options_t, reduction_factor, 60);
AT(n4m_optimizer_options_t, reserved, 64);

ENUM(n4m_status_t, N4M_ERR_INTERNAL, 255);
ENUM(n4m_dtype_t, N4M_DTYPE_I64, 4);
ENUM(n4m_algorithm_t, N4M_ALGO_PCR, 10);
ENUM(n4m_param_kind_t, N4M_PARAM_SORTED_TUPLE, 6);
ENUM(n4m_cat_type_t, N4M_CAT_BOOL, 3);
ENUM(n4m_constraint_kind_t, N4M_CONSTRAINT_CONDITION_NOT_IN, 4);
ENUM(n4m_sampler_kind_t, N4M_SAMPLER_GP_EI, 8);
ENUM(n4m_pruner_kind_t, N4M_PRUNER_RACING, 4);
ENUM(n4m_opt_direction_t, N4M_OPT_MAXIMIZE, 2);
ENUM(n4m_eval_mode_t, N4M_EVAL_ROBUST_BEST, 2);
ENUM(n4m_metric_t, N4M_METRIC_LOGLOSS, 19);
ENUM(n4m_liar_kind_t, N4M_LIAR_MAX, 3);
ENUM(n4m_trial_status_t, N4M_TRIAL_CANCELLED, 4);

#if N4M_ABI_VERSION_INT != 20200 || N4M_ERROR_BUFFER_BYTES != 4096 || \
    N4M_TRIAL_TRACE_FORMAT_VERSION != 1
#error "a macro has changed"
#endif

int main(void) {
    n4m_optimizer_options_t filled, expected;
    memset(&filled, 0xff, sizeof filled);
    memset(&expected, 0, sizeof expected);
    expected.struct_size = 120;
    expected.eval_mode = N4M_EVAL_MEAN;
    expected.n_startup_trials = 10;
    n4m_optimizer_options_init(&filled);
    n4m_optimizer_options_init(NULL);
    CHECK(memcmp(&filled, &expected, sizeof filled) == 0);

    /* A program may declare a handle by its tag alone. */
    struct n4m_context_s *ctx;
    OK(n4m_context_create(&ctx));
    n4m_context_destroy(ctx);
    return finish("layout");
}
