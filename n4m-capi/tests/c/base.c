/* n4m.h: versions, names, contexts, views and plans. */
#include "check.h"

static void versions_and_names(void) {
    CHECK(n4m_get_abi_version_major() == 2 && n4m_get_abi_version_minor() == 2);
    CHECK(n4m_get_abi_version_patch() == 0 && n4m_get_abi_version_int() == 20200);
    CHECK(strstr(n4m_get_version_string(), "+abi.2.2.0") != NULL);
    CHECK(n4m_get_build_info() && n4m_get_git_revision());
    OK(n4m_check_abi_compatibility(2, 0));
    OK(n4m_check_abi_compatibility(2, 2));
    REFUSED(VERSION_INCOMPATIBLE, n4m_check_abi_compatibility(2, 3));
    REFUSED(ABI_MISMATCH, n4m_check_abi_compatibility(1, 0));

    SAME_TEXT(n4m_status_to_string(N4M_OK), "ok");
    SAME_TEXT(n4m_status_to_string(N4M_ERR_NOT_FITTED), "model not fitted");
    SAME_TEXT(n4m_status_to_string(N4M_ERR_INTERNAL), "internal error");
    SAME_TEXT(n4m_status_to_string(18), "unknown status");
    SAME_TEXT(n4m_status_to_string(-1), "unknown status");
    SAME_TEXT(n4m_dtype_to_string(N4M_DTYPE_UNKNOWN), "unknown");
    SAME_TEXT(n4m_dtype_to_string(N4M_DTYPE_F32), "f32");
    SAME_TEXT(n4m_dtype_to_string(5), "unknown_dtype");
    CHECK(n4m_dtype_size(N4M_DTYPE_I64) == 8 && n4m_dtype_size(N4M_DTYPE_F32) == 4);
    CHECK(n4m_dtype_size(N4M_DTYPE_UNKNOWN) == 0 && n4m_dtype_size(-7) == 0);
}

static void contexts(void) {
    n4m_context_t *ctx;
    uint64_t seed = 1;
    int32_t threads = 1;
    IS_NULL(n4m_context_create(NULL));
    OK(n4m_context_create(&ctx));
    OK(n4m_context_get_seed(ctx, &seed));
    OK(n4m_context_get_num_threads(ctx, &threads));
    CHECK(seed == 0 && threads == 0);
    OK(n4m_context_set_seed(ctx, UINT64_MAX));
    OK(n4m_context_set_num_threads(ctx, -3));
    OK(n4m_context_get_seed(ctx, &seed));
    OK(n4m_context_get_num_threads(ctx, &threads));
    CHECK(seed == UINT64_MAX && threads == -3);
    IS_NULL(n4m_context_set_seed(NULL, 1));
    IS_NULL(n4m_context_set_num_threads(NULL, 1));
    IS_NULL(n4m_context_get_seed(ctx, NULL));
    IS_NULL(n4m_context_get_num_threads(NULL, &threads));
    CHECK(n4m_context_last_error(NULL) != NULL);
    n4m_context_clear_error(NULL);

    /* The text of an error is cut to fit, survives a success, and stays at its address. */
    static char name[3 * N4M_ERROR_BUFFER_BYTES];
    memset(name, '#', sizeof name - 1);
    n4m_search_space_t *bad = int_space(name, 0, 1), *good = int_space("k", 0, 1);
    n4m_optimizer_options_t options = defaults();
    n4m_optimizer_t *optimizer;
    const char *error = n4m_context_last_error(ctx);
    INVALID(n4m_optimizer_create(ctx, bad, &options, &optimizer));
    OK(n4m_optimizer_create(ctx, good, &options, &optimizer));
    CHECK(*error && strlen(error) < N4M_ERROR_BUFFER_BYTES);
    n4m_context_clear_error(ctx);
    SAME_TEXT(error, "");
    n4m_optimizer_destroy(optimizer);
    n4m_search_space_destroy(bad);
    n4m_search_space_destroy(good);
    n4m_context_destroy(ctx);
}

static void views(void) {
    double cells[6] = {0};
    n4m_matrix_view_t view;
    OK(n4m_matrix_view_init_rowmajor(&view, cells, 2, 3, N4M_DTYPE_F64));
    CHECK(view.data == cells && view.row_stride == 3 && view.col_stride == 1);
    OK(n4m_matrix_view_init_colmajor(&view, cells, 2, 3, N4M_DTYPE_I32));
    CHECK(view.rows == 2 && view.cols == 3 && view.row_stride == 1 && view.col_stride == 2);
    view.reserved0 = 7;
    OK(n4m_matrix_view_validate(&view));
    OK(n4m_matrix_view_init_rowmajor(&view, NULL, 0, 3, N4M_DTYPE_F64));
    OK(n4m_matrix_view_init_strided(&view, cells, 1, 3, 0, 1, N4M_DTYPE_F64));
    INVALID(n4m_matrix_view_init_rowmajor(&view, cells, -1, 3, N4M_DTYPE_F64));
    INVALID(n4m_matrix_view_init_rowmajor(&view, cells, 2, 3, N4M_DTYPE_UNKNOWN));
    INVALID(n4m_matrix_view_init_colmajor(&view, cells, 2, 3, 99));
    IS_NULL(n4m_matrix_view_init_rowmajor(&view, NULL, 2, 3, N4M_DTYPE_F64));
    IS_NULL(n4m_matrix_view_init_rowmajor(NULL, cells, 2, 3, N4M_DTYPE_F64));
    IS_NULL(n4m_matrix_view_validate(NULL));
    REFUSED(STRIDE_INVALID, n4m_matrix_view_init_strided(&view, cells, 2, 3, 0, 1, N4M_DTYPE_F64));
    REFUSED(STRIDE_INVALID, n4m_matrix_view_init_strided(&view, cells, 1, 3, -1, 1, N4M_DTYPE_F64));
}

static void plans(void) {
    n4m_validation_plan_t *plan;
    int64_t rows[] = {-5, 99}, n_samples = -1;
    int32_t n_folds = -1;
    IS_NULL(n4m_validation_plan_create(NULL));
    OK(n4m_validation_plan_create(&plan));
    INVALID(n4m_validation_plan_set_n_samples(plan, -1));
    OK(n4m_validation_plan_get_n_samples(plan, &n_samples));
    OK(n4m_validation_plan_add_fold(plan, rows, 2, rows, 1));
    INVALID(n4m_validation_plan_add_fold(plan, NULL, 0, rows, 1));
    INVALID(n4m_validation_plan_add_fold(plan, NULL, 1, rows, -1));
    INVALID(n4m_validation_plan_add_fold(plan, rows, INT64_MAX, rows, 1));
    IS_NULL(n4m_validation_plan_add_fold(plan, rows, 1, NULL, 1));
    IS_NULL(n4m_validation_plan_add_fold(NULL, rows, 1, rows, 1));
    OK(n4m_validation_plan_set_n_samples(plan, INT64_MAX));
    OK(n4m_validation_plan_get_n_folds(plan, &n_folds));
    CHECK(n_samples == 0 && n_folds == 1);
    IS_NULL(n4m_validation_plan_set_n_samples(NULL, 1));
    IS_NULL(n4m_validation_plan_get_n_samples(plan, NULL));
    IS_NULL(n4m_validation_plan_get_n_folds(NULL, &n_folds));
    n4m_validation_plan_destroy(plan);
}

int main(void) {
    versions_and_names();
    contexts();
    views();
    plans();
    n4m_context_destroy(NULL);
    n4m_array_free(NULL);
    n4m_method_result_destroy(NULL);
    n4m_validation_plan_destroy(NULL);
    n4m_search_space_destroy(NULL);
    n4m_optimizer_destroy(NULL);
    return finish("base");
}
