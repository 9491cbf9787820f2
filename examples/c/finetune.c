/* Chooses the number of PLS components by five-fold cross-validation. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <n4m/optimization.h>

enum { SAMPLES = 60, CHANNELS = 100, BANDS = 4, FOLDS = 5 };

static double spectra[SAMPLES][CHANNELS], amounts[SAMPLES];
static n4m_context_t *ctx;

static void must(n4m_status_t status) {
    if (status != N4M_OK) {
        fprintf(stderr, "n4m: %s. %s\n", n4m_status_to_string(status), n4m_context_last_error(ctx));
        exit(1);
    }
}

/* Noisy mixtures of four overlapping bands. The target is the amount of the second. */
static void simulate(void) {
    for (int i = 0; i < SAMPLES; i++) {
        for (int band = 0; band < BANDS; band++) {
            double amount = rand() / (double)RAND_MAX;
            if (band == 1) amounts[i] = amount;
            for (int j = 0; j < CHANNELS; j++) {
                double noise = 0.02 * rand() / RAND_MAX;
                spectra[i][j] += amount * exp(-pow((j - 20 - 20 * band) / 25.0, 2)) + noise;
            }
        }
    }
}

static n4m_validation_plan_t *interleaved_folds(void) {
    n4m_validation_plan_t *plan;
    must(n4m_validation_plan_create(&plan));
    must(n4m_validation_plan_set_n_samples(plan, SAMPLES));
    for (int fold = 0; fold < FOLDS; fold++) {
        int64_t train[SAMPLES], test[SAMPLES], n_train = 0, n_test = 0;
        for (int i = 0; i < SAMPLES; i++) {
            if (i % FOLDS == fold) test[n_test++] = i;
            else train[n_train++] = i;
        }
        must(n4m_validation_plan_add_fold(plan, train, n_train, test, n_test));
    }
    return plan;
}

int main(void) {
    simulate();
    must(n4m_context_create(&ctx));
    n4m_validation_plan_t *plan = interleaved_folds();

    n4m_matrix_view_t x, y;
    must(n4m_matrix_view_init_rowmajor(&x, spectra, SAMPLES, CHANNELS, N4M_DTYPE_F64));
    must(n4m_matrix_view_init_rowmajor(&y, amounts, SAMPLES, 1, N4M_DTYPE_F64));

    n4m_search_space_t *space;
    must(n4m_search_space_create(&space));
    must(n4m_search_space_add_int(space, "n_components", 1, 15, /*step=*/1, /*log=*/0));

    n4m_optimizer_options_t options;
    n4m_optimizer_options_init(&options);
    options.sampler = N4M_SAMPLER_TPE;

    n4m_method_result_t *result;
    double n_components, rmse;
    must(n4m_finetune_estimator(ctx, N4M_ALGO_PLS_REGRESSION, &x, &y, plan, space, &options,
                                /*n_trials=*/20, &result));
    must(n4m_method_result_get_scalar(result, "best.n_components", &n_components));
    must(n4m_method_result_get_scalar(result, "best_score", &rmse));
    printf("%.0f components: RMSE %.4f\n", n_components, rmse);

    n4m_method_result_destroy(result);
    n4m_search_space_destroy(space);
    n4m_validation_plan_destroy(plan);
    n4m_context_destroy(ctx);
    return 0;
}
