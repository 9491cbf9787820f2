/* What the builders of a space refuse, and what they leave to n4m_optimizer_create. */
#include "check.h"

#define TEXTS(...) ((const char *[]){__VA_ARGS__})

static void builders_refuse_and_change_nothing(void) {
    n4m_search_space_t *space = int_space("k", 1, 9);
    double numbers[] = {1, 2};
    int64_t huge[] = {INT64_MAX};
    int32_t count = 0;
    INVALID(n4m_search_space_add_int(space, "\xff", 1, 2, 1, 0));
    INVALID(n4m_search_space_add_int(space, "a", 2, 1, 1, 0));
    INVALID(n4m_search_space_add_int(space, "a", 0, 9, 1, -1));
    INVALID(n4m_search_space_add_float(space, "a", 0, INFINITY, 0, 0));
    INVALID(n4m_search_space_add_categorical(space, "a", 4, numbers, 2));
    INVALID(n4m_search_space_add_categorical(space, "a", N4M_CAT_FLOAT, numbers, 0));
    INVALID(n4m_search_space_add_categorical(space, "a", N4M_CAT_STR, TEXTS("b"), -1));
    INVALID(n4m_search_space_add_categorical(space, "a", N4M_CAT_STR, TEXTS("\xff"), 1));
    INVALID(n4m_search_space_add_categorical(space, "a", N4M_CAT_INT, huge, 1));
    INVALID(n4m_search_space_add_ordinal(space, "a", numbers, 0));
    INVALID(n4m_search_space_add_sorted_tuple(space, "a", 0, 0, 1, 0));
    INVALID(n4m_search_space_add_sorted_tuple(space, "a", 2, 0.5, 3, 1));
    INVALID(n4m_search_space_add_constraint(space, N4M_CONSTRAINT_EXCLUDE, TEXTS("k"), NULL, 0));
    INVALID(n4m_search_space_add_constraint(space, 99, TEXTS("k"), NULL, 0));
    INVALID(n4m_search_space_add_constraint(space, 2, TEXTS("k", "k"), TEXTS("", "\xff"), 2));
    INVALID(n4m_search_space_add_constraint(space, 3, TEXTS("later", "k"), NULL, 2));

    IS_NULL(n4m_search_space_create(NULL));
    IS_NULL(n4m_search_space_add_int(NULL, "a", 1, 2, 1, 0));
    IS_NULL(n4m_search_space_add_float(space, NULL, 1, 2, 0, 0));
    IS_NULL(n4m_search_space_add_categorical(space, "a", N4M_CAT_INT, NULL, 1));
    IS_NULL(n4m_search_space_add_ordinal(space, "a", NULL, 1));
    IS_NULL(n4m_search_space_add_ordinal(space, NULL, numbers, -1));
    IS_NULL(n4m_search_space_add_sorted_tuple(space, NULL, 2, 0, 1, 0));
    IS_NULL(n4m_search_space_add_constraint(space, N4M_CONSTRAINT_EXCLUDE, NULL, NULL, 2));
    IS_NULL(n4m_search_space_num_params(space, NULL));

    OK(n4m_search_space_add_sorted_tuple(space, "t", 3, 0, 1, 0));
    OK(n4m_search_space_num_params(space, &count));
    CHECK(count == 2);
    OK(create(space, defaults(), NULL));
}

#define REFUSED_LATER(status, builder, ...)                 \
    do {                                                    \
        n4m_search_space_t *space = int_space("k", 1, 9);   \
        OK(n4m_search_space_##builder(space, __VA_ARGS__)); \
        REFUSED(status, create(space, defaults(), NULL));   \
    } while (0)

static void the_whole_space_is_checked_at_creation(void) {
    int32_t flags[] = {0, 2};
    double zeros[] = {0.0, -0.0};
    REFUSED_LATER(INVALID_ARGUMENT, add_int, "k", 1, 2, 1, 0);
    REFUSED_LATER(INVALID_ARGUMENT, add_int, "a", 1, 2, 0, 0);
    REFUSED_LATER(INVALID_ARGUMENT, add_float, "a#", 1, 2, 0, 0);
    REFUSED_LATER(INVALID_ARGUMENT, add_categorical, "a", N4M_CAT_STR, TEXTS("b", NULL), 2);
    REFUSED_LATER(INVALID_ARGUMENT, add_categorical, "a", N4M_CAT_BOOL, flags, 2);
    REFUSED_LATER(INVALID_ARGUMENT, add_ordinal, "a", zeros, 2);
    REFUSED_LATER(INVALID_ARGUMENT, add_constraint, 99, TEXTS("k", "k"), NULL, 2);
    REFUSED_LATER(INVALID_ARGUMENT, add_constraint, 2, TEXTS("k", NULL), TEXTS(NULL, NULL), 2);

    /* Of an undeclared kind and a hard constraint on a tuple, the earlier decides. */
    for (int undeclared_first = 0; undeclared_first < 2; undeclared_first++) {
        n4m_search_space_t *space = int_space("k", 1, 9);
        OK(n4m_search_space_add_sorted_tuple(space, "t", 2, 0, 1, 0));
        for (int place = 0; place < 2; place++) {
            n4m_constraint_kind_t kind = place == undeclared_first ? N4M_CONSTRAINT_EXCLUDE : 99;
            OK(n4m_search_space_add_constraint(space, kind, TEXTS("k", "t"), NULL, 2));
        }
        n4m_status_t status = create(space, defaults(), NULL);
        CHECK(status == (undeclared_first ? N4M_ERR_INVALID_ARGUMENT : N4M_ERR_UNSUPPORTED));
    }
}

#define REFUSED_OPTION(status, field, value)                         \
    do {                                                             \
        n4m_optimizer_options_t options = defaults();                \
        options.field = value;                                       \
        REFUSED(status, create(int_space("k", 1, 9), options, NULL)); \
    } while (0)

static void options_fail_closed(void) {
    REFUSED_OPTION(INVALID_ARGUMENT, struct_size, 119);
    REFUSED_OPTION(INVALID_ARGUMENT, direction, 3);
    REFUSED_OPTION(INVALID_ARGUMENT, eval_mode, -1);
    REFUSED_OPTION(INVALID_ARGUMENT, metric, 4);
    REFUSED_OPTION(INVALID_ARGUMENT, liar, 4);
    REFUSED_OPTION(INVALID_ARGUMENT, n_startup_trials, -1);
    REFUSED_OPTION(INVALID_ARGUMENT, timeout_seconds, NAN);
    REFUSED_OPTION(INVALID_ARGUMENT, max_resource, 9);
    REFUSED_OPTION(INVALID_ARGUMENT, reduction_factor, 2);
    REFUSED_OPTION(INVALID_ARGUMENT, reserved[55], 1);
    REFUSED_OPTION(NOT_IMPLEMENTED, sampler, 9);
    REFUSED_OPTION(NOT_IMPLEMENTED, pruner, INT32_MIN);
    REFUSED_OPTION(NOT_IMPLEMENTED, eval_mode, N4M_EVAL_BEST);
    REFUSED_OPTION(NOT_IMPLEMENTED, liar, N4M_LIAR_MAX);

    n4m_optimizer_options_t options = defaults();
    options.struct_size = 4096;
    OK(create(int_space("k", 1, 9), options, NULL));
    options.sampler = 99, options.metric = 99, options.reserved[0] = 99;
    REFUSED(NOT_IMPLEMENTED, create(int_space("#", 1, 9), options, NULL));
}

static void creation_needs_every_pointer(void) {
    n4m_context_t *ctx;
    n4m_search_space_t *space = int_space("k", 1, 9);
    n4m_optimizer_options_t options = defaults();
    n4m_optimizer_t *optimizer = (n4m_optimizer_t *)space;
    OK(n4m_context_create(&ctx));
    IS_NULL(n4m_optimizer_create(NULL, space, &options, &optimizer));
    CHECK(optimizer == NULL);
    IS_NULL(n4m_optimizer_create(ctx, NULL, &options, &optimizer));
    IS_NULL(n4m_optimizer_create(ctx, space, NULL, &optimizer));
    IS_NULL(n4m_optimizer_create(ctx, space, &options, NULL));
    n4m_search_space_destroy(space);
    n4m_context_destroy(ctx);
}

int main(void) {
    builders_refuse_and_change_nothing();
    the_whole_space_is_checked_at_creation();
    options_fail_closed();
    creation_needs_every_pointer();
    return finish("creation");
}
