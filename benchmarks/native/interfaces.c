/* `interfaces JOB N M SECONDS` repeats a job of interfaces.py, and prints its least time and its
 * result. */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <n4m/optimization.h>

#define MUST(call) ((call) == N4M_OK ? (void)0 : (fputs(#call " failed\n", stderr), exit(1)))

enum { AXES = 10 };
static const char *NAMES[AXES] = {"x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9"};

/* What the jobs work on. It is made before the clock starts. */
static int64_t n, m, folds, *splits;
static n4m_context_t *ctx;
static n4m_optimizer_t *finished;
static n4m_matrix_view_t x, y;
static uint8_t *saved;
static double budget;

static n4m_optimizer_t *study(n4m_sampler_kind_t sampler, int64_t trials) {
    n4m_search_space_t *space;
    n4m_optimizer_options_t options;
    n4m_optimizer_t *optimizer;
    MUST(n4m_search_space_create(&space));
    for (int i = 0; i < AXES; i++) MUST(n4m_search_space_add_float(space, NAMES[i], -1, 1, 0, 0));
    n4m_optimizer_options_init(&options);
    options.sampler = sampler;
    MUST(n4m_optimizer_create(ctx, space, &options, &optimizer));
    n4m_search_space_destroy(space);
    for (int64_t id = 0; id < trials; id++) {
        n4m_trial_t *trial;
        double value, score = 0;
        MUST(n4m_optimizer_ask(optimizer, &trial));
        for (int i = 0; i < AXES; i++) {
            MUST(n4m_trial_get_float(trial, NAMES[i], &value));
            score += fabs(value);
        }
        MUST(n4m_optimizer_tell(optimizer, id, score));
    }
    return optimizer;
}

static double take_best(n4m_optimizer_t *optimizer) {
    n4m_trial_t *trial;
    double score;
    MUST(n4m_optimizer_best(optimizer, &trial, &score));
    n4m_optimizer_destroy(optimizer);
    return score;
}

static double take_scalar(n4m_method_result_t *result, const char *key) {
    double value;
    MUST(n4m_method_result_get_scalar(result, key, &value));
    n4m_method_result_destroy(result);
    return value;
}

static int64_t test_size(int64_t fold) { return (n - fold + folds - 1) / folds; }

/* For each fold, its test rows and then its training rows. */
static void split(int64_t count) {
    folds = count;
    splits = calloc(folds * n, sizeof *splits);
    for (int64_t fold = 0; fold < folds; fold++) {
        int64_t *test = splits + fold * n, *train = test + test_size(fold);
        for (int64_t row = 0; row < n; row++) *(row % folds == fold ? test++ : train++) = row;
    }
}

static n4m_validation_plan_t *new_plan(void) {
    n4m_validation_plan_t *plan;
    MUST(n4m_validation_plan_create(&plan));
    MUST(n4m_validation_plan_set_n_samples(plan, n));
    for (int64_t fold = 0; fold < folds; fold++) {
        int64_t *test = splits + fold * n, size = test_size(fold);
        MUST(n4m_validation_plan_add_fold(plan, test + size, n - size, test, size));
    }
    return plan;
}

static double loop(void) { return take_best(study((n4m_sampler_kind_t)m, n)); }

static double enqueue(void) {
    n4m_optimizer_t *optimizer = study(N4M_SAMPLER_RANDOM, 0);
    n4m_trial_t *trial;
    double values[AXES], value;
    for (int i = 0; i < AXES; i++) values[i] = 0.5;
    for (int64_t i = 0; i < n; i++) MUST(n4m_optimizer_enqueue(optimizer, NAMES, values, AXES));
    MUST(n4m_optimizer_ask(optimizer, &trial));
    MUST(n4m_trial_get_float(trial, "x9", &value));
    n4m_optimizer_destroy(optimizer);
    return value;
}

static double plan(void) {
    n4m_validation_plan_t *plan = new_plan();
    int32_t count;
    MUST(n4m_validation_plan_get_n_folds(plan, &count));
    n4m_validation_plan_destroy(plan);
    return count;
}

static double selection(void) {
    n4m_validation_plan_t *plan = new_plan();
    n4m_search_space_t *space;
    n4m_optimizer_options_t options;
    n4m_method_result_t *result;
    MUST(n4m_search_space_create(&space));
    MUST(n4m_search_space_add_int(space, "n_components", 1, 20, 1, 0));
    n4m_optimizer_options_init(&options);
    options.sampler = N4M_SAMPLER_TPE;
    MUST(n4m_finetune_estimator(ctx, N4M_ALGO_PLS_REGRESSION, &x, &y, plan, space, &options, 40,
                                &result));
    n4m_search_space_destroy(space);
    n4m_validation_plan_destroy(plan);
    return take_scalar(result, "best_score");
}

static double get_trials(void) {
    n4m_method_result_t *trace;
    MUST(n4m_optimizer_get_trials(finished, 0, &trace));
    return take_scalar(trace, "n_trials");
}

static double save(void) {
    n4m_array_t *array;
    int64_t rows, words;
    MUST(n4m_optimizer_save(finished, &array));
    MUST(n4m_array_shape(array, &rows, &words));
    n4m_array_free(array);
    return 8.0 * words;
}

static double load(void) {
    n4m_optimizer_t *optimizer;
    MUST(n4m_optimizer_load(ctx, saved, m, &optimizer));
    return take_best(optimizer);
}

static n4m_matrix_view_t read_matrix(int64_t cols) {
    n4m_matrix_view_t view;
    double *cells = calloc(n * cols, sizeof *cells);
    int64_t rows = fread(cells, cols * sizeof *cells, n, stdin);
    MUST(n4m_matrix_view_init_rowmajor(&view, cells, rows, cols, N4M_DTYPE_F64));
    return view;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static int time_job(double (*job)(void)) {
    double begun = now(), least = INFINITY, result;
    do {
        double start = now();
        result = job();
        least = fmin(least, now() - start);
    } while (now() - begun < budget);
    printf("%.17g %.17g\n", least, result);
    return 0;
}

int main(int count, char **arguments) {
    if (count != 5) return 2;
    const char *job = arguments[1];
    n = atol(arguments[2]);
    m = atol(arguments[3]);
    budget = atof(arguments[4]);
    MUST(n4m_context_create(&ctx));
    if (!strcmp(job, "loop")) return time_job(loop);
    if (!strcmp(job, "enqueue")) return time_job(enqueue);
    if (!strcmp(job, "plan")) {
        split(m);
        return time_job(plan);
    }
    if (!strcmp(job, "select")) {
        x = read_matrix(m);
        y = read_matrix(1);
        split(5);
        return time_job(selection);
    }
    saved = malloc(m);
    MUST(n4m_optimizer_load(ctx, saved, fread(saved, 1, m, stdin), &finished));
    return time_job(!strcmp(job, "get_trials") ? get_trials : !strcmp(job, "save") ? save : load);
}
