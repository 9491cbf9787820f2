/* Random search: the optimizer proposes, the program evaluates and tells. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <n4m/optimization.h>

static void must(n4m_status_t status) {
    if (status != N4M_OK) {
        fprintf(stderr, "n4m: %s\n", n4m_status_to_string(status));
        exit(1);
    }
}

/* Stands for training a model. It is lowest at 12 components and an alpha of 0.01. */
static double validation_error(int64_t n_components, double alpha) {
    return pow((n_components - 12) / 10.0, 2) + pow(log10(alpha) + 2, 2);
}

int main(void) {
    n4m_context_t *ctx;
    must(n4m_context_create(&ctx));

    n4m_search_space_t *space;
    must(n4m_search_space_create(&space));
    must(n4m_search_space_add_int(space, "n_components", 1, 30, /*step=*/1, /*log=*/0));
    must(n4m_search_space_add_float(space, "alpha", 1e-4, 1.0, /*step=*/0.0, /*log=*/1));

    n4m_optimizer_options_t options;
    n4m_optimizer_options_init(&options);
    options.seed = 42;

    n4m_optimizer_t *optimizer;
    must(n4m_optimizer_create(ctx, space, &options, &optimizer));

    n4m_trial_t *trial;
    int64_t id, n_components;
    double alpha, score;
    for (int count = 0; count < 200; count++) {
        must(n4m_optimizer_ask(optimizer, &trial));
        must(n4m_trial_get_id(trial, &id));
        must(n4m_trial_get_int(trial, "n_components", &n_components));
        must(n4m_trial_get_float(trial, "alpha", &alpha));
        must(n4m_optimizer_tell(optimizer, id, validation_error(n_components, alpha)));
    }

    must(n4m_optimizer_best(optimizer, &trial, &score));
    must(n4m_trial_get_int(trial, "n_components", &n_components));
    must(n4m_trial_get_float(trial, "alpha", &alpha));
    printf("n_components = %d, alpha = %.4f: error %.4f\n", (int)n_components, alpha, score);

    n4m_optimizer_destroy(optimizer);
    n4m_search_space_destroy(space);
    n4m_context_destroy(ctx);
    return 0;
}
