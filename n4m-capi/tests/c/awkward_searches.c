/* Searches in which optimizers have gone wrong. */
#include "check.h"

enum { MOST = 3000 };

typedef double objective_t(double x, double y);
typedef struct {
    double x, y;
} point_t;

static double bowl(double x, double y) { return (x - 0.3) * (x - 0.3) + (y - 0.7) * (y - 0.7); }
static double bowl_on_grid(double x, double y) { return bowl(x / 30, y / 30); }
static double huge_bowl(double x, double y) { return ldexp(bowl(x, y), 600); }
static double tiny_bowl(double x, double y) { return ldexp(bowl(x, y), -70); }
static double dome(double x, double y) { return -bowl(x, y); }
static double corner(double x, double y) { return x + y; }
static double flat(double x, double y) { return 0 * x * y; }
static double extreme(double x, double y) { return x < y ? 1e308 : -1e308; }
static double penalised(double x, double y) { return x < 0.5 ? 1e300 : 5e-324 * floor(9 * y); }
static double half_failing(double x, double y) { return x < 0.5 ? NAN : bowl(x, y); }
static double failing(double x, double y) { return NAN * x * y; }

static const n4m_sampler_kind_t LEARNERS[] = {N4M_SAMPLER_TPE, N4M_SAMPLER_GP_EI, N4M_SAMPLER_GA,
                                              N4M_SAMPLER_CMAES, N4M_SAMPLER_PSO};

/* What the last `run` proposed. */
static point_t points[MOST];

static n4m_optimizer_options_t with(n4m_sampler_kind_t sampler) {
    n4m_optimizer_options_t options = defaults();
    options.sampler = sampler;
    return options;
}

static n4m_optimizer_t *on_floats(n4m_optimizer_options_t options, double low, int log) {
    n4m_search_space_t *space;
    n4m_optimizer_t *optimizer;
    OK(n4m_search_space_create(&space));
    OK(n4m_search_space_add_float(space, "x", low, 1, 0, log));
    OK(n4m_search_space_add_float(space, "y", low, 1, 0, log));
    OK(create(space, options, &optimizer));
    return optimizer;
}

static n4m_optimizer_t *on_square(n4m_sampler_kind_t sampler) {
    return on_floats(with(sampler), 0, 0);
}

static n4m_optimizer_t *on_grid(n4m_sampler_kind_t sampler, int64_t high) {
    n4m_search_space_t *space = int_space("x", 0, high);
    n4m_optimizer_t *optimizer;
    OK(n4m_search_space_add_int(space, "y", 0, high, 1, 0));
    OK(create(space, with(sampler), &optimizer));
    return optimizer;
}

static point_t point_of(const n4m_trial_t *trial) {
    point_t point = {NAN, NAN};
    n4m_trial_get_float(trial, "x", &point.x);
    n4m_trial_get_float(trial, "y", &point.y);
    return point;
}

/* Runs trials of `steps` reports each, and fails those that score NaN. */
static void ask_and_tell(n4m_optimizer_t *optimizer, objective_t *objective, int n, int steps) {
    n4m_status_t status = N4M_OK;
    for (int id = 0; id < n && !status; id++) {
        n4m_trial_t *trial;
        int32_t pruned = 0;
        status = n4m_optimizer_ask(optimizer, &trial);
        point_t point = points[id % MOST] = point_of(trial);
        double score = objective(point.x, point.y);
        for (int step = 0; step < steps && !pruned && !status; step++) {
            status = n4m_optimizer_tell_intermediate(optimizer, id, step, score, &pruned);
        }
        n4m_trial_status_t end = isnan(score) ? N4M_TRIAL_FAILED : N4M_TRIAL_COMPLETED;
        if (!pruned && !status) status = n4m_optimizer_tell_result(optimizer, id, end, score, NULL);
    }
    OK(status);
}

/* Runs the study, which must then leave a checkpoint that loads, and destroys it. */
static void run(n4m_optimizer_t *optimizer, objective_t *objective, int n, int steps) {
    n4m_context_t *ctx;
    n4m_array_t *array;
    n4m_matrix_view_t view;
    ask_and_tell(optimizer, objective, n, steps);
    OK(n4m_optimizer_save(optimizer, &array));
    n4m_optimizer_destroy(optimizer);
    OK(n4m_context_create(&ctx));
    OK(n4m_array_view(array, &view));
    OK(n4m_optimizer_load(ctx, view.data, 8 * (uint64_t)view.cols, &optimizer));
    n4m_optimizer_destroy(optimizer);
    n4m_array_free(array);
    n4m_context_destroy(ctx);
}

static double least_distance(int first, int end) {
    double least = INFINITY;
    for (int i = first; i < end; i++) {
        for (int j = first; j < i; j++) {
            least = fmin(least, hypot(points[i].x - points[j].x, points[i].y - points[j].y));
        }
    }
    return least;
}

/* How many of these points lie in the square from `low` to 1. */
static int count_within(int first, int end, double low_x, double low_y) {
    int count = 0;
    for (point_t *p = points + first; p < points + end; p++) {
        count += p->x >= low_x && p->x <= 1 && p->y >= low_y && p->y <= 1;
    }
    return count;
}

static void nothing_is_tried_twice(n4m_sampler_kind_t sampler) {
    run(on_grid(sampler, 30), bowl_on_grid, 80, 0);
    CHECK(least_distance(0, 80) >= 1);
    run(on_grid(sampler, 2), bowl_on_grid, 40, 0);
    CHECK(least_distance(0, 9) >= 1);
}

static void proposals_do_not_pile_up(n4m_sampler_kind_t sampler) {
    run(on_square(sampler), corner, 50, 0);
    CHECK(least_distance(0, 50) > 0);
    run(on_square(sampler), flat, 50, 0);
    CHECK(least_distance(0, 50) > 0);
    run(on_floats(with(sampler), 1e-5, 1), corner, 50, 0);
    CHECK(count_within(0, 50, 1e-5, 1e-5) == 50);
    run(on_floats(with(sampler), 1, 1), corner, 20, 0);
    CHECK(count_within(0, 20, 1, 1) == 20);
}

static void the_units_of_a_score_change_nothing(n4m_sampler_kind_t sampler) {
    point_t plain[40];
    objective_t *variants[] = {huge_bowl, tiny_bowl, dome};
    run(on_square(sampler), bowl, 40, 0);
    memcpy(plain, points, sizeof plain);
    for (int i = 0; i < 3; i++) {
        n4m_optimizer_options_t options = with(sampler);
        options.direction = variants[i] == dome ? N4M_OPT_MAXIMIZE : N4M_OPT_MINIMIZE;
        run(on_floats(options, 0, 0), variants[i], 40, 0);
        CHECK(memcmp(plain, points, sizeof plain) == 0);
    }
}

static void wild_scores_give_valid_proposals(n4m_sampler_kind_t sampler) {
    objective_t *objectives[] = {extreme, penalised, failing};
    for (int i = 0; i < 3; i++) {
        run(on_square(sampler), objectives[i], 40, 0);
        CHECK(count_within(0, 40, 0, 0) == 40);
    }
}

static void a_model_learns_from_trials_without_a_score(n4m_sampler_kind_t sampler) {
    int late = 0, completed = 0, near = 0;
    n4m_optimizer_options_t options = with(sampler);
    options.pruner = N4M_PRUNER_ASHA;
    for (options.seed = 0; options.seed < 5; options.seed++, late += 80) {
        run(on_floats(options, 0, 0), half_failing, 120, 0);
        completed += count_within(40, 120, 0.5, 0);
        run(on_floats(options, 0, 0), bowl, 120, 9);
        for (int i = 40; i < 120; i++) near += bowl(points[i].x, points[i].y) < 0.04;
    }
    /* Random search completes one trial in two, and comes this near to the optimum in one of eight. */
    CHECK(completed > 0.6 * late);
    CHECK(near > 0.25 * late);
}

static void a_batch_is_spread_out(n4m_sampler_kind_t sampler) {
    n4m_optimizer_t *optimizer = on_square(sampler);
    n4m_trial_t *trials[8];
    int32_t count;
    ask_and_tell(optimizer, bowl, 40, 0);
    OK(n4m_optimizer_ask_batch(optimizer, 8, trials, &count));
    for (int i = 0; i < 8; i++) points[i] = point_of(trials[i]);
    CHECK(count == 8 && least_distance(0, 8) > 1e-4);
    n4m_optimizer_destroy(optimizer);
}

static void a_long_run_restarts(n4m_sampler_kind_t sampler) {
    run(on_square(sampler), bowl, MOST, 0);
    CHECK(least_distance(MOST - 200, MOST) > 0);
}

static void every_pruner_takes_a_long_study(void) {
    n4m_optimizer_options_t options = defaults();
    for (options.pruner = N4M_PRUNER_MEDIAN; options.pruner <= N4M_PRUNER_RACING; options.pruner++) {
        options.max_resource = options.pruner == N4M_PRUNER_HYPERBAND ? 3 : 0;
        run(on_floats(options, 0, 0), bowl, 20000, 3);
    }
}

static void two_hundred_axes(n4m_sampler_kind_t sampler) {
    n4m_search_space_t *space = int_space("x", 0, 1);
    n4m_optimizer_t *optimizer;
    for (int axis = 1; axis < 200; axis++) {
        char name[16] = "y";
        if (axis > 1) snprintf(name, sizeof name, "z%d", axis);
        OK(n4m_search_space_add_float(space, name, 0, 1, 0, 0));
    }
    OK(create(space, with(sampler), &optimizer));
    run(optimizer, bowl, 60, 0);
    CHECK(count_within(0, 60, 0, 0) == 60);
}

static void each_log_integer_is_likelier_than_the_next(void) {
    n4m_search_space_t *space = int_space("y", 0, 0);
    n4m_optimizer_t *optimizer;
    int counts[5] = {0};
    OK(n4m_search_space_add_int(space, "x", 1, 4, 1, 1));
    OK(create(space, defaults(), &optimizer));
    run(optimizer, flat, MOST, 0);
    for (int i = 0; i < MOST; i++) counts[(int)points[i].x]++;
    CHECK(counts[1] > counts[2] && counts[2] > counts[3] && counts[3] > counts[4] && counts[4]);
}

static void large_numbers_are_exact_or_refused(void) {
    n4m_search_space_t *space = int_space("y", 0, 0);
    n4m_optimizer_t *optimizer;
    INVALID(n4m_search_space_add_int(space, "x", 0, INT64_C(1) << 60, 1, 0));
    OK(n4m_search_space_add_int(space, "x", 1, 50000000001, 5000000000, 0));
    OK(create(space, defaults(), &optimizer));
    ask_and_tell(optimizer, flat, 20, 0);
    for (int i = 0; i < 20; i++) CHECK(fmod(points[i].x, 5e9) == 1);
    INVALID(n4m_optimizer_tell(optimizer, INT64_C(1) << 32, 0.0));
    n4m_optimizer_destroy(optimizer);
}

static void a_message_too_long_to_save_is_refused_when_told(void) {
    static char message[(1 << 20) + 2];
    n4m_optimizer_t *optimizer = on_square(N4M_SAMPLER_RANDOM);
    n4m_trial_t *trial;
    memset(message, 'x', sizeof message - 1);
    OK(n4m_optimizer_ask(optimizer, &trial));
    INVALID(n4m_optimizer_tell_result(optimizer, 0, N4M_TRIAL_FAILED, 0, message));
    OK(n4m_optimizer_tell_result(optimizer, 0, N4M_TRIAL_FAILED, 0, message + 1));
    run(optimizer, flat, 0, 0);
}

int main(void) {
    for (int i = 0; i < 5; i++) {
        proposals_do_not_pile_up(LEARNERS[i]);
        the_units_of_a_score_change_nothing(LEARNERS[i]);
        wild_scores_give_valid_proposals(LEARNERS[i]);
    }
    for (n4m_sampler_kind_t model = N4M_SAMPLER_TPE; model <= N4M_SAMPLER_GP_EI; model++) {
        nothing_is_tried_twice(model);
        a_model_learns_from_trials_without_a_score(model);
        a_batch_is_spread_out(model);
    }
    nothing_is_tried_twice(N4M_SAMPLER_GA);
    /* Valgrind would take minutes over these. */
    if (!getenv("N4M_TEST_BRIEFLY")) {
        a_long_run_restarts(N4M_SAMPLER_CMAES);
        a_long_run_restarts(N4M_SAMPLER_PSO);
        every_pruner_takes_a_long_study();
        run(on_square(N4M_SAMPLER_GP_EI), bowl, 1100, 0);
        for (int i = 0; i < 5; i++) two_hundred_axes(LEARNERS[i]);
    }
    each_log_integer_is_likelier_than_the_next();
    large_numbers_are_exact_or_refused();
    a_message_too_long_to_save_is_refused_when_told();
    return finish("awkward_searches");
}
