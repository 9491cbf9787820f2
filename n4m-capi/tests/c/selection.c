/* n4m_finetune_estimator: scores in every layout, and the rank of its refusals. */
#include "check.h"

enum { ROWS = 20, COLS = 3, FOLDS = 5 };

/* The RMSE with two components, as scikit-learn gives it. */
static const double RMSE = 0.09972161;

static double x[ROWS][COLS], y[ROWS];

/* The arguments of a call that succeeds. Each test spoils some of them. */
typedef struct {
    n4m_algorithm_t estimator;
    n4m_matrix_view_t x, y;
    n4m_validation_plan_t *plan;
    n4m_search_space_t *space;
    n4m_optimizer_options_t options;
    int32_t n_trials;
} call_t;

static n4m_validation_plan_t *folds(int64_t first_size) {
    return interleaved_folds(ROWS, FOLDS, first_size);
}

static call_t good(void) {
    call_t call = {.plan = folds(ROWS), .space = int_space("n_components", 1, 2), .n_trials = 12};
    call.options = defaults();
    OK(n4m_matrix_view_init_rowmajor(&call.x, x, ROWS, COLS, N4M_DTYPE_F64));
    OK(n4m_matrix_view_init_rowmajor(&call.y, y, ROWS, 1, N4M_DTYPE_F64));
    return call;
}

static void use_plan(call_t *call, n4m_validation_plan_t *plan) {
    n4m_validation_plan_destroy(call->plan);
    call->plan = plan;
}

/* Makes the call and releases its arguments. A success must have found the best model. */
static n4m_status_t run(call_t call) {
    n4m_context_t *ctx;
    n4m_method_result_t *result = (n4m_method_result_t *)x;
    double absent;
    OK(n4m_context_create(&ctx));
    n4m_status_t status = n4m_finetune_estimator(ctx, call.estimator, &call.x, &call.y, call.plan,
                                                 call.space, &call.options, call.n_trials, &result);
    CHECK((status == N4M_OK) == (result != NULL));
    CHECK((status == N4M_OK) == (*n4m_context_last_error(ctx) == '\0'));
    n4m_context_destroy(ctx);
    n4m_validation_plan_destroy(call.plan);
    n4m_search_space_destroy(call.space);
    if (status == N4M_OK) {
        CHECK(fabs(scalar(result, "best_score") - RMSE) < 1e-7);
        CHECK(scalar(result, "best.n_components") == 2 && scalar(result, "timed_out") == 0);
        CHECK(scalar(result, "estimator") == call.estimator && scalar(result, "metric") == 0);
        CHECK(scalar(result, "requested_trials") == 12 && scalar(result, "n_trials") == 12);
        n4m_status_t sparsity = n4m_method_result_get_scalar(result, "best.sparsity_lambda", &absent);
        CHECK((sparsity == N4M_OK) == (call.estimator == N4M_ALGO_SPARSE_PLS));
        n4m_method_result_destroy(result);
    }
    return status;
}

#define GIVES(status, changes)                                   \
    do {                                                         \
        call_t call = good();                                    \
        changes;                                                 \
        expect(status, run(call), __FILE__, __LINE__, #changes); \
    } while (0)

static void every_layout_gives_the_same_score(void) {
    static float narrow[COLS][ROWS];
    static double spaced[ROWS][2 * COLS + 1];
    for (int row = 0; row < ROWS; row++) {
        for (int col = 0; col < COLS; col++) {
            narrow[col][row] = (float)(spaced[row][2 * col] = x[row][col]);
        }
    }
    OK(run(good()));
    GIVES(N4M_OK, n4m_matrix_view_init_colmajor(&call.x, narrow, ROWS, COLS, N4M_DTYPE_F32));
    GIVES(N4M_OK, call.x.data = spaced; call.x.row_stride = 2 * COLS + 1; call.x.col_stride = 2);
    GIVES(N4M_OK, call.y.col_stride = INT64_MAX);
    GIVES(N4M_OK, use_plan(&call, folds(0)));
    GIVES(N4M_OK, use_plan(&call, folds(ROWS - 1)));
    GIVES(N4M_OK, use_plan(&call, folds(ROWS + 1)));
    GIVES(N4M_OK, call.estimator = N4M_ALGO_SPARSE_PLS;
          n4m_search_space_add_float(call.space, "sparsity_lambda", 0, 0, 0, 0));
}

static void bad_data(void) {
    int64_t negative = -1, past = ROWS, first = 0, second = 1;
    double gaps[ROWS] = {[7] = NAN};
    n4m_validation_plan_t *empty;
    GIVES(N4M_ERR_INVALID_ARGUMENT, call.y.data = gaps);
    GIVES(N4M_ERR_INVALID_ARGUMENT, call.x.cols = 0);
    GIVES(N4M_ERR_INVALID_ARGUMENT, call.x.dtype = 77);
    GIVES(N4M_ERR_INVALID_ARGUMENT, call.x.data = (char *)x + 1);
    GIVES(N4M_ERR_NULL_POINTER, call.x.data = NULL);
    GIVES(N4M_ERR_DTYPE_MISMATCH, call.y.dtype = N4M_DTYPE_I64);
    GIVES(N4M_ERR_STRIDE_INVALID, call.x.row_stride = 0);
    GIVES(N4M_ERR_STRIDE_INVALID, call.x.row_stride = INT64_MAX);
    GIVES(N4M_ERR_SHAPE_MISMATCH, call.y.rows = ROWS - 1);
    GIVES(N4M_ERR_SHAPE_MISMATCH, n4m_validation_plan_set_n_samples(call.plan, 0));
    GIVES(N4M_ERR_INVALID_ARGUMENT, n4m_validation_plan_add_fold(call.plan, &negative, 1, &first, 1));
    GIVES(N4M_ERR_INVALID_ARGUMENT, n4m_validation_plan_add_fold(call.plan, &first, 1, &past, 1));
    GIVES(N4M_ERR_INVALID_ARGUMENT, n4m_validation_plan_add_fold(call.plan, &first, 1, &second, 1));
    GIVES(N4M_ERR_INVALID_ARGUMENT, n4m_validation_plan_create(&empty);
          n4m_validation_plan_set_n_samples(empty, ROWS); use_plan(&call, empty));
    GIVES(N4M_ERR_NULL_POINTER, use_plan(&call, NULL));
}

static void settings_outrank_data(void) {
    const char *names[] = {"n_components", "n_components"};
    GIVES(N4M_ERR_INVALID_ARGUMENT, call.n_trials = -1; call.estimator = 99);
    GIVES(N4M_ERR_UNSUPPORTED, call.estimator = 99; call.x.dtype = N4M_DTYPE_I32);
    GIVES(N4M_ERR_UNSUPPORTED, call.estimator = N4M_ALGO_PLS_DA; call.x.data = NULL);
    GIVES(N4M_ERR_NOT_IMPLEMENTED, call.options.metric = N4M_METRIC_F1; call.y.rows = 3);
    GIVES(N4M_ERR_UNSUPPORTED, call.options.metric = N4M_METRIC_F1;
          call.options.pruner = N4M_PRUNER_ASHA);
    GIVES(N4M_ERR_INVALID_ARGUMENT, call.options.pruner = N4M_PRUNER_HYPERBAND);
    GIVES(N4M_ERR_UNSUPPORTED, n4m_search_space_add_int(call.space, "k", 1, 2, 1, 0);
          call.x.rows = 0);
    GIVES(N4M_ERR_INVALID_ARGUMENT, n4m_search_space_add_constraint(call.space, 99, names, NULL, 2));
    GIVES(N4M_ERR_CANCELLED, call.options.timeout_seconds = 1e-12);
}

int main(void) {
    for (int i = 0; i < ROWS; i++) {
        x[i][0] = sin(i), x[i][1] = cos(2 * i), x[i][2] = sin(3 * i + 1);
        y[i] = x[i][0] + 2 * x[i][1] + 3 * x[i][2] + 0.1 * cos(7 * i);
    }
    every_layout_gives_the_same_score();
    bad_data();
    settings_outrank_data();
    return finish("selection");
}
