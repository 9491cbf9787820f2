/* What the C tests share. A failed check is printed, and `finish` turns it into the exit status. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <n4m/optimization.h>

static int checks, failures;

static inline void record(int holds, const char *file, int line, const char *what, const char *got) {
    checks++;
    if (!holds) {
        failures++;
        fprintf(stderr, "%s:%d: %s%s%s\n", file, line, what, *got ? " gave " : "", got);
    }
}

static inline void expect(n4m_status_t wanted, n4m_status_t got, const char *file, int line,
                          const char *call) {
    record(got == wanted, file, line, call, n4m_status_to_string(got));
}

#define CHECK(condition) record(condition, __FILE__, __LINE__, #condition, "")
#define SAME_TEXT(a, b) CHECK(strcmp(a, b) == 0)
#define OK(call) expect(N4M_OK, call, __FILE__, __LINE__, #call)
#define REFUSED(status, call) expect(N4M_ERR_##status, call, __FILE__, __LINE__, #call)
#define INVALID(call) expect(N4M_ERR_INVALID_ARGUMENT, call, __FILE__, __LINE__, #call)
#define IS_NULL(call) expect(N4M_ERR_NULL_POINTER, call, __FILE__, __LINE__, #call)

static inline int finish(const char *name) {
    printf("%s: %d passed, %d failed\n", name, checks - failures, failures);
    return failures > 0;
}

static inline n4m_optimizer_options_t defaults(void) {
    n4m_optimizer_options_t options;
    n4m_optimizer_options_init(&options);
    return options;
}

/* A space of one integer axis. */
static inline n4m_search_space_t *int_space(const char *name, int64_t low, int64_t high) {
    n4m_search_space_t *space;
    OK(n4m_search_space_create(&space));
    OK(n4m_search_space_add_int(space, name, low, high, 1, 0));
    return space;
}

/* Makes an optimizer, and destroys at once the space and the context that it was made with. */
static inline n4m_status_t create(n4m_search_space_t *space, n4m_optimizer_options_t options,
                                  n4m_optimizer_t **out) {
    n4m_context_t *ctx;
    n4m_optimizer_t *optimizer = (n4m_optimizer_t *)&options;
    OK(n4m_context_create(&ctx));
    n4m_status_t status = n4m_optimizer_create(ctx, space, &options, &optimizer);
    CHECK((status == N4M_OK) == (optimizer != NULL));
    CHECK((status == N4M_OK) == (*n4m_context_last_error(ctx) == '\0'));
    n4m_context_destroy(ctx);
    n4m_search_space_destroy(space);
    if (out) {
        *out = optimizer;
    } else {
        n4m_optimizer_destroy(optimizer);
    }
    return status;
}

static inline double scalar(const n4m_method_result_t *result, const char *key) {
    double value = NAN;
    OK(n4m_method_result_get_scalar(result, key, &value));
    return value;
}

/* Row i is tested by fold i mod `folds`. The plan is for `first_size` rows until it has them all. */
static inline n4m_validation_plan_t *interleaved_folds(int rows, int folds, int64_t first_size) {
    n4m_validation_plan_t *plan;
    int64_t *train = (int64_t *)calloc(2 * rows, sizeof *train), *test = train + rows;
    OK(n4m_validation_plan_create(&plan));
    OK(n4m_validation_plan_set_n_samples(plan, first_size));
    for (int fold = 0; fold < folds; fold++) {
        int64_t n_train = 0, n_test = 0;
        for (int row = 0; row < rows; row++) {
            *(row % folds == fold ? &test[n_test++] : &train[n_train++]) = row;
        }
        OK(n4m_validation_plan_add_fold(plan, train, n_train, test, n_test));
    }
    OK(n4m_validation_plan_set_n_samples(plan, rows));
    free(train);
    return plan;
}
