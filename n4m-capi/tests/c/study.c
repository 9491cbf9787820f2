/* The life of trials: ownership, misuse, batches, checkpoints and threads. */
#include <pthread.h>

#include "check.h"

static n4m_optimizer_t *study(n4m_sampler_kind_t sampler) {
    n4m_search_space_t *space = int_space("k", 1, 9);
    n4m_optimizer_options_t options = defaults();
    n4m_optimizer_t *optimizer;
    const char *models[] = {"pls", "ridge"};
    double widths[] = {0.1, 2.5};
    OK(n4m_search_space_add_categorical(space, "model", N4M_CAT_STR, models, 2));
    OK(n4m_search_space_add_ordinal(space, "width", widths, 2));
    OK(n4m_search_space_add_sorted_tuple(space, "t", 2, 0, 1, 0));
    options.sampler = sampler;
    OK(create(space, options, &optimizer));
    return optimizer;
}

static void a_trial_and_its_labels_stay_in_place(void) {
    n4m_optimizer_t *optimizer = study(N4M_SAMPLER_RANDOM);
    n4m_trial_t *first, *other, *best;
    const char *names[] = {"model", "width"}, *label, *none;
    double indices[] = {1, 1}, number;
    int32_t index, rung;
    int64_t whole;
    n4m_trial_status_t status;
    OK(n4m_optimizer_enqueue(optimizer, names, indices, 2));
    OK(n4m_optimizer_ask(optimizer, &first));
    OK(n4m_trial_get_category(first, "model", NULL, &label));
    REFUSED(NOT_FITTED, n4m_optimizer_best(optimizer, &best, NULL));
    CHECK(best == NULL);
    for (int count = 0; count < 2000; count++) {
        n4m_optimizer_ask(optimizer, &other);
    }
    OK(n4m_optimizer_tell_intermediate(optimizer, 0, 4, 2.0, NULL));
    OK(n4m_optimizer_tell(optimizer, 0, 1.5));
    OK(n4m_optimizer_best(optimizer, &best, &number));
    CHECK(best == first && number == 1.5);
    SAME_TEXT(label, "ridge");
    OK(n4m_trial_get_status(first, &status));
    OK(n4m_trial_get_rung(first, &rung));
    OK(n4m_trial_get_duration(first, &number));
    CHECK(status == N4M_TRIAL_COMPLETED && rung == 4 && number > 0);

    OK(n4m_trial_get_int(first, "width", &whole));
    OK(n4m_trial_get_category(first, "k", &index, &none));
    CHECK(whole == 3 && index == -1 && *none == '\0');
    OK(n4m_trial_get_float(first, "t#1", &number));
    INVALID(n4m_trial_get_float(first, "t", &number));
    INVALID(n4m_trial_is_active(first, "\xff", &index));
    INVALID(n4m_trial_get_category(first, "absent", &index, NULL));
    IS_NULL(n4m_trial_get_id(NULL, &whole));
    IS_NULL(n4m_trial_get_rung(first, NULL));
    IS_NULL(n4m_trial_get_status(NULL, &status));
    IS_NULL(n4m_trial_get_duration(first, NULL));
    IS_NULL(n4m_trial_get_int(first, NULL, &whole));
    IS_NULL(n4m_trial_get_float(first, "k", NULL));
    IS_NULL(n4m_trial_is_active(NULL, "k", &index));
    IS_NULL(n4m_trial_get_category(first, NULL, &index, &label));
    n4m_optimizer_destroy(optimizer);
}

static void misuse_changes_nothing(void) {
    n4m_optimizer_t *optimizer = study(N4M_SAMPLER_RANDOM);
    n4m_trial_t *trial, *none;
    n4m_method_result_t *trace;
    const char *names[] = {NULL};
    double values[] = {1};
    int32_t prune = 1;
    OK(n4m_optimizer_ask(optimizer, &trial));
    INVALID(n4m_optimizer_tell(optimizer, 1, 0.5));
    INVALID(n4m_optimizer_tell(optimizer, -1, 0.5));
    INVALID(n4m_optimizer_tell(optimizer, 0, NAN));
    INVALID(n4m_optimizer_tell_result(optimizer, 0, N4M_TRIAL_RUNNING, 0, NULL));
    INVALID(n4m_optimizer_tell_result(optimizer, 0, 5, 0, NULL));
    INVALID(n4m_optimizer_tell_result(optimizer, 0, N4M_TRIAL_PRUNED, 0, "why"));
    INVALID(n4m_optimizer_tell_result(optimizer, 0, N4M_TRIAL_FAILED, 0, "\xff"));
    INVALID(n4m_optimizer_tell_result(optimizer, 0, N4M_TRIAL_FAILED, 0, "n4m.error.v2|AB|0|x"));
    INVALID(n4m_optimizer_tell_intermediate(optimizer, 0, -1, 0.5, &prune));
    CHECK(prune == 0);
    INVALID(n4m_optimizer_enqueue(optimizer, names, values, 1));
    INVALID(n4m_optimizer_enqueue(optimizer, names, values, -1));
    INVALID(n4m_optimizer_get_trials(optimizer, -1, &trace));
    IS_NULL(n4m_optimizer_enqueue(optimizer, names, NULL, 0));
    IS_NULL(n4m_optimizer_enqueue(optimizer, NULL, values, 0));
    IS_NULL(n4m_optimizer_ask(optimizer, NULL));
    none = trial;
    IS_NULL(n4m_optimizer_ask(NULL, &none));
    CHECK(none == NULL);
    IS_NULL(n4m_optimizer_tell(NULL, 0, 0.5));
    IS_NULL(n4m_optimizer_tell_result(NULL, 0, N4M_TRIAL_FAILED, 0, NULL));
    IS_NULL(n4m_optimizer_tell_intermediate(NULL, 0, 0, 0.5, NULL));
    IS_NULL(n4m_optimizer_best(optimizer, NULL, NULL));
    IS_NULL(n4m_optimizer_get_trials(optimizer, 0, NULL));
    IS_NULL(n4m_optimizer_save(optimizer, NULL));

    /* The trace outlives its optimizer, and shows the one ask alone. */
    const double *cells;
    const int32_t *ints;
    const int64_t *longs;
    int64_t rows, cols;
    OK(n4m_optimizer_get_trials(optimizer, 0, &trace));
    n4m_optimizer_destroy(optimizer);
    CHECK(scalar(trace, "n_events") == 1);
    OK(n4m_method_result_get_double_matrix(trace, "trial_param_values", &cells, &rows, &cols));
    CHECK(rows == 1 && cols == 5 && cells[3] <= cells[4]);
    INVALID(n4m_method_result_get_scalar(trace, "trial_ids", values));
    INVALID(n4m_method_result_get_double_matrix(trace, "absent", &cells, &rows, &cols));
    INVALID(n4m_method_result_get_int_vector(trace, "trial_ids_i64", &ints, &prune));
    INVALID(n4m_method_result_get_int64_vector(trace, "n_trials", &longs, &rows));
    IS_NULL(n4m_method_result_get_scalar(trace, NULL, values));
    IS_NULL(n4m_method_result_get_double_matrix(trace, "trial_ids", &cells, &rows, NULL));
    IS_NULL(n4m_method_result_get_int_vector(trace, "trial_param_kind", NULL, &prune));
    IS_NULL(n4m_method_result_get_int64_vector(NULL, "trial_ids_i64", &longs, &rows));
    n4m_method_result_destroy(trace);
}

static void a_batch_ends_with_its_generation(void) {
    n4m_optimizer_t *optimizer = study(N4M_SAMPLER_GA);
    static n4m_trial_t *trials[1000000];
    const char *names[] = {NULL};
    double values[] = {NAN};
    int32_t count = 7;
    int64_t id;
    REFUSED(UNSUPPORTED, n4m_optimizer_enqueue(optimizer, names, values, 1));
    OK(n4m_optimizer_ask_batch(optimizer, 0, NULL, &count));
    CHECK(count == 0);
    INVALID(n4m_optimizer_ask_batch(optimizer, -1, NULL, &count));
    IS_NULL(n4m_optimizer_ask_batch(optimizer, 1, NULL, &count));
    IS_NULL(n4m_optimizer_ask_batch(optimizer, 1, trials, NULL));
    OK(n4m_optimizer_ask_batch(optimizer, 1000000, trials, &count));
    OK(n4m_trial_get_id(trials[15], &id));
    CHECK(count == 16 && id == 15 && trials[16] == NULL && trials[19] == NULL);
    INVALID(n4m_optimizer_ask_batch(optimizer, 20, trials, &count));
    CHECK(count == 0 && trials[0] == NULL);
    n4m_optimizer_destroy(optimizer);
}

static void a_failed_batch_keeps_its_trials(void) {
    n4m_search_space_t *space = int_space("k", 1, 9);
    n4m_optimizer_t *optimizer;
    n4m_trial_t *trials[3];
    const char *names[] = {"flag", "k"}, *labels[] = {"true", NULL};
    int32_t flags[] = {0, 1}, count;
    double allowed = 0, excluded = 1;
    OK(n4m_search_space_add_categorical(space, "flag", N4M_CAT_BOOL, flags, 2));
    OK(n4m_search_space_add_constraint(space, N4M_CONSTRAINT_EXCLUDE, names, labels, 2));
    OK(create(space, defaults(), &optimizer));
    OK(n4m_optimizer_enqueue(optimizer, names, &allowed, 1));
    OK(n4m_optimizer_enqueue(optimizer, names, &excluded, 1));
    INVALID(n4m_optimizer_ask_batch(optimizer, 3, trials, &count));
    CHECK(count == 1 && trials[0] != NULL && trials[1] == NULL);
    OK(n4m_optimizer_tell(optimizer, 0, 1.0));
    OK(n4m_optimizer_ask(optimizer, trials));
    n4m_optimizer_destroy(optimizer);
}

static void checkpoints(void) {
    n4m_optimizer_t *original = study(N4M_SAMPLER_TPE), *other = study(N4M_SAMPLER_LHS), *loaded;
    n4m_context_t *ctx;
    n4m_trial_t *trial;
    n4m_array_t *array;
    n4m_matrix_view_t view;
    n4m_dtype_t dtype;
    int64_t rows, cols, id;
    int32_t equal;
    OK(n4m_context_create(&ctx));
    OK(n4m_optimizer_ask(original, &trial));
    OK(n4m_optimizer_save(original, &array));
    OK(n4m_array_view(array, &view));
    OK(n4m_array_shape(array, &rows, &cols));
    OK(n4m_array_dtype(array, &dtype));
    CHECK(rows == 1 && cols == view.cols && dtype == N4M_DTYPE_I64 && view.dtype == dtype);
    IS_NULL(n4m_array_view(NULL, &view));
    IS_NULL(n4m_array_shape(array, &rows, NULL));
    IS_NULL(n4m_array_dtype(array, NULL));

    uint64_t size = 8 * (uint64_t)cols;
    IS_NULL(n4m_optimizer_load(ctx, NULL, size, &loaded));
    IS_NULL(n4m_optimizer_load(NULL, view.data, size, &loaded));
    REFUSED(CORRUPT_BUFFER, n4m_optimizer_load(ctx, view.data, 0, &loaded));
    REFUSED(CORRUPT_BUFFER, n4m_optimizer_load(ctx, view.data, size - 8, &loaded));
    REFUSED(CORRUPT_BUFFER, n4m_optimizer_load(ctx, view.data, UINT64_MAX, &loaded));
    CHECK(loaded == NULL && *n4m_context_last_error(ctx));
    OK(n4m_optimizer_load(ctx, view.data, size, &loaded));
    n4m_array_free(array);
    n4m_context_destroy(ctx);

    OK(n4m_optimizer_tell(loaded, 0, 1.0));
    OK(n4m_optimizer_best(loaded, &trial, NULL));
    OK(n4m_trial_get_id(trial, &id));
    CHECK(id == 0);
    CHECK(n4m_optimizer_configuration_matches(original, loaded, &equal) == N4M_OK && equal);
    CHECK(n4m_optimizer_configuration_matches(loaded, loaded, &equal) == N4M_OK && equal);
    CHECK(n4m_optimizer_configuration_matches(original, other, &equal) == N4M_OK && !equal);
    IS_NULL(n4m_optimizer_configuration_matches(NULL, NULL, &equal));
    IS_NULL(n4m_optimizer_configuration_matches(original, NULL, &equal));
    n4m_optimizer_destroy(original);
    n4m_optimizer_destroy(other);
    n4m_optimizer_destroy(loaded);
}

enum { THREADS = 4, TRIALS_EACH = 2000 };

static void *work(void *optimizer) {
    for (int count = 0; count < TRIALS_EACH; count++) {
        n4m_trial_t *trial;
        int64_t id;
        double k;
        if (n4m_optimizer_ask(optimizer, &trial) || n4m_trial_get_id(trial, &id) ||
            n4m_trial_get_float(trial, "k", &k) || n4m_optimizer_tell(optimizer, id, k)) {
            break;
        }
    }
    return NULL;
}

static void threads_share_an_optimizer(void) {
    n4m_optimizer_t *optimizer = study(N4M_SAMPLER_RANDOM);
    n4m_method_result_t *trace;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, work, optimizer) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    OK(n4m_optimizer_get_trials(optimizer, 0, &trace));
    CHECK(scalar(trace, "n_events") == 2 * THREADS * TRIALS_EACH);
    n4m_method_result_destroy(trace);
    n4m_optimizer_destroy(optimizer);
}

int main(void) {
    a_trial_and_its_labels_stay_in_place();
    misuse_changes_nothing();
    a_batch_ends_with_its_generation();
    a_failed_batch_keeps_its_trials();
    checkpoints();
    threads_share_an_optimizer();
    return finish("study");
}
