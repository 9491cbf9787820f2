/* Data on which PLS packages have gone wrong. The scores are those of refitting every fold. */
#define _POSIX_C_SOURCE 200809L
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

/* Repeating the rows changes no score, and makes the data tall enough for the Gram form. */
enum { BASE = 20, TALL = 100 * BASE, WIDEST = 64 };

static const double AT_TWO = 0.09972161, AT_THREE = 0.09187401;

static double x[TALL][WIDEST], y[TALL][2];
static int rows, cols, targets, n_folds;
static char error[N4M_ERROR_BUFFER_BYTES];

#define EACH_ROW for (int i = 0; i < rows; i++)
#define NEAR(got, wanted) CHECK(fabs((got) / (wanted) - 1) < 1e-6)

static void reset(void) {
    cols = 3, targets = 1, n_folds = 5;
    EACH_ROW {
        int t = i % BASE;
        x[i][0] = sin(t), x[i][1] = cos(2 * t), x[i][2] = sin(3 * t + 1);
        y[i][0] = x[i][0] + 2 * x[i][1] + 3 * x[i][2] + 0.1 * cos(7 * t);
    }
}

/* The best score of 40 tpe trials, or NaN with the reason in `error`. */
static double search(n4m_algorithm_t estimator, n4m_metric_t metric, int low, int high) {
    n4m_context_t *ctx;
    n4m_matrix_view_t xs, ys;
    n4m_method_result_t *result;
    n4m_validation_plan_t *plan = interleaved_folds(rows, n_folds, rows);
    n4m_search_space_t *space = int_space("n_components", low, high);
    n4m_optimizer_options_t options = defaults();
    options.sampler = N4M_SAMPLER_TPE;
    options.metric = metric;
    OK(n4m_context_create(&ctx));
    OK(n4m_matrix_view_init_strided(&xs, x, rows, cols, WIDEST, 1, N4M_DTYPE_F64));
    OK(n4m_matrix_view_init_strided(&ys, y, rows, targets, 2, 1, N4M_DTYPE_F64));
    n4m_finetune_estimator(ctx, estimator, &xs, &ys, plan, space, &options, 40, &result);
    double score = result ? scalar(result, "best_score") : NAN;
    strcpy(error, n4m_context_last_error(ctx));
    n4m_method_result_destroy(result);
    n4m_search_space_destroy(space);
    n4m_validation_plan_destroy(plan);
    n4m_context_destroy(ctx);
    return score;
}

static double rmse(n4m_algorithm_t estimator, int k) {
    return search(estimator, N4M_METRIC_RMSE, k, k);
}

static double pls(int k) { return rmse(N4M_ALGO_PLS_REGRESSION, k); }

static const n4m_algorithm_t ROUTES[] = {N4M_ALGO_PLS_REGRESSION, N4M_ALGO_OPLS,
                                         N4M_ALGO_SPARSE_PLS,     N4M_ALGO_PCR,
                                         N4M_ALGO_PLS_CANONICAL,  N4M_ALGO_PLS_SVD};
enum { ROUTES_FOR_ONE_TARGET = 4, ALL_ROUTES = 6 };

static void constant_columns(void) {
    cols = 4;
    EACH_ROW x[i][3] = 0;
    for (int route = 0; route < ROUTES_FOR_ONE_TARGET; route++) {
        NEAR(rmse(ROUTES[route], 4), AT_THREE);
    }
    EACH_ROW x[i][3] = 0.1;
    NEAR(rmse(N4M_ALGO_PCR, 3), AT_THREE);
    EACH_ROW x[i][3] = i % BASE ? 0.1 : 0.2;
    NEAR(pls(3), 0.09912453);
    NEAR(rmse(N4M_ALGO_PCR, 3), 1.171008);
}

static void repeated_columns(void) {
    cols = 6;
    EACH_ROW memcpy(&x[i][3], &x[i][0], 3 * sizeof(double));
    for (int route = 0; route < ROUTES_FOR_ONE_TARGET; route++) {
        for (int k = 4; k <= 6; k++) NEAR(rmse(ROUTES[route], k), AT_THREE);
    }
    cols = 3;
    EACH_ROW y[i][0] = x[i][2] = x[i][1] = x[i][0];
    CHECK(pls(2) < 1e-12);
}

static void a_constant_target(void) {
    targets = 2;
    EACH_ROW y[i][1] = y[i][0], y[i][0] = 0;
    NEAR(pls(2), 0.07051383);
    for (int route = 0; route < ALL_ROUTES; route++) CHECK(isfinite(rmse(ROUTES[route], 2)));
}

static void other_units(void) {
    EACH_ROW x[i][0] *= 1e200, x[i][1] *= 1e-200, x[i][2] += 1e8;
    NEAR(pls(2), AT_TWO);
    EACH_ROW y[i][0] *= 1e-12;
    NEAR(pls(2), AT_TWO * 1e-12);
    NEAR(search(N4M_ALGO_PLS_REGRESSION, N4M_METRIC_R2, 2, 2), 0.9986043);
}

static void a_wild_cell(void) {
    EACH_ROW if (i % BASE == 3) x[i][1] = 1e9;
    NEAR(pls(2), 454602739.156);
}

static void refusals_name_the_fault(void) {
    CHECK(isnan(pls(17)) && strstr(error, "n_components is 17") && strstr(error, "is 3"));
    x[7][2] = NAN;
    CHECK(isnan(pls(2)) && strstr(error, "X ") && strstr(error, "row 7, column 2"));
}

static void leave_one_out(void) {
    n_folds = rows;
    NEAR(search(N4M_ALGO_PLS_REGRESSION, N4M_METRIC_R2, 2, 2), 0.998827);
}

static void add_noise_columns(void) {
    cols = WIDEST;
    EACH_ROW for (int j = 3; j < cols; j++) x[i][j] = sin((i + 1.0) * (i + j) * j);
}

static void tpe_finds_the_best_of_twenty_counts(void) {
    double least = INFINITY;
    rows = 2 * BASE;
    reset();
    add_noise_columns();
    for (int k = 1; k <= 20; k++) least = fmin(least, pls(k));
    CHECK(fabs(search(N4M_ALGO_PLS_REGRESSION, N4M_METRIC_RMSE, 1, 20) - least) < 1e-12);
}

static void a_fork_after_a_threaded_fit(void) {
    add_noise_columns();
    int status;
    double score = pls(10);
    pid_t child = fork();
    if (child == 0) {
        alarm(300);
        /* The child cannot free its parent's threads, so it leaves without a check for leaks. */
        execlp(pls(10) == score ? "true" : "false", "", (char *)NULL);
        _exit(1);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(void) {
    void (*at_both_heights[])(void) = {constant_columns, repeated_columns, a_constant_target,
                                       other_units,      a_wild_cell,      refusals_name_the_fault};
    for (rows = BASE; rows <= TALL; rows += TALL - BASE) {
        for (size_t test = 0; test < sizeof at_both_heights / sizeof *at_both_heights; test++) {
            reset();
            at_both_heights[test]();
        }
    }
    rows = TALL;
    reset();
    a_fork_after_a_threaded_fit();
    rows = BASE;
    reset();
    leave_one_out();
    tpe_finds_the_best_of_twenty_counts();
    return finish("awkward_data");
}
