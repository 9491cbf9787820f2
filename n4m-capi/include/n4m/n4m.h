/*
 * n4m: statuses, contexts, matrices, results and validation plans.
 *
 * A NULL pointer gives `N4M_ERR_NULL_POINTER` unless it is called optional. Destructors accept
 * NULL. Inputs are copied, text is UTF-8, and an output handle is NULL after a failure.
 *
 * SPDX-License-Identifier: MIT
 */

#ifndef N4M_N4M_H
#define N4M_N4M_H

/* Written by `make headers` from n4m-capi/src. Do not edit. */

#include <stddef.h>
#include <stdint.h>

/**
 * The most bytes in the text of an error, its NUL included.
 */
#define N4M_ERROR_BUFFER_BYTES 4096

/**
 * Changes when existing programs would break.
 */
#define N4M_ABI_VERSION_MAJOR 2

/**
 * Rises when something is added.
 */
#define N4M_ABI_VERSION_MINOR 2

/**
 * Rises with corrections.
 */
#define N4M_ABI_VERSION_PATCH 0

/**
 * The three as one number.
 */
#define N4M_ABI_VERSION_INT (((N4M_ABI_VERSION_MAJOR * 10000) + (N4M_ABI_VERSION_MINOR * 100)) + N4M_ABI_VERSION_PATCH)

/**
 * The outcome of a call.
 */
typedef enum n4m_status_t {
    N4M_OK = 0,
    N4M_ERR_INVALID_ARGUMENT = 1,
    N4M_ERR_NULL_POINTER = 2,
    N4M_ERR_SHAPE_MISMATCH = 3,
    N4M_ERR_DTYPE_MISMATCH = 4,
    N4M_ERR_STRIDE_INVALID = 5,
    N4M_ERR_NOT_FITTED = 6,
    N4M_ERR_NUMERICAL_FAILURE = 7,
    N4M_ERR_CONVERGENCE_FAILED = 8,
    N4M_ERR_OUT_OF_MEMORY = 9,
    N4M_ERR_UNSUPPORTED = 10,
    N4M_ERR_NOT_IMPLEMENTED = 11,
    N4M_ERR_ABI_MISMATCH = 12,
    N4M_ERR_IO = 13,
    N4M_ERR_CORRUPT_BUFFER = 14,
    N4M_ERR_VERSION_INCOMPATIBLE = 15,
    N4M_ERR_BACKEND_UNAVAILABLE = 16,
    N4M_ERR_CANCELLED = 17,
    N4M_ERR_INTERNAL = 255,
} n4m_status_t;

/**
 * The type of the elements of a matrix.
 */
typedef enum n4m_dtype_t {
    N4M_DTYPE_UNKNOWN = 0,
    N4M_DTYPE_F64 = 1,
    N4M_DTYPE_F32 = 2,
    N4M_DTYPE_I32 = 3,
    N4M_DTYPE_I64 = 4,
} n4m_dtype_t;

/**
 * A family of models. PLS_DA, OPLS_DA, MB_PLS, LW_PLS and AOM_PLS are reserved.
 */
typedef enum n4m_algorithm_t {
    N4M_ALGO_PLS_REGRESSION = 0,
    N4M_ALGO_PLS_CANONICAL = 1,
    N4M_ALGO_PLS_SVD = 2,
    N4M_ALGO_PLS_DA = 3,
    N4M_ALGO_OPLS = 4,
    N4M_ALGO_OPLS_DA = 5,
    N4M_ALGO_SPARSE_PLS = 6,
    N4M_ALGO_MB_PLS = 7,
    N4M_ALGO_LW_PLS = 8,
    N4M_ALGO_AOM_PLS = 9,
    N4M_ALGO_PCR = 10,
} n4m_algorithm_t;

typedef struct n4m_array_s n4m_array_s;

typedef struct n4m_context_s n4m_context_s;

typedef struct n4m_method_result_s n4m_method_result_s;

typedef struct n4m_validation_plan_s n4m_validation_plan_s;

/**
 * Holds a thread count and the text of the last error. For one thread at a time.
 */
typedef struct n4m_context_s n4m_context_t;

/**
 * A matrix in memory that someone else owns. Strides count elements, not bytes.
 */
typedef struct n4m_matrix_view_t {
    void *data;
    int64_t rows;
    int64_t cols;
    int64_t row_stride;
    int64_t col_stride;
    enum n4m_dtype_t dtype;
    /**
     * Ignored.
     */
    int32_t reserved0;
} n4m_matrix_view_t;

/**
 * One row of `int64_t` whose memory is a checkpoint. It never changes.
 */
typedef struct n4m_array_s n4m_array_t;

/**
 * An ordered list of train/test splits. `n4m_finetune_estimator` checks its indices.
 */
typedef struct n4m_validation_plan_s n4m_validation_plan_t;

/**
 * Values by key. It never changes, and outlives whatever it was made from. A getter refuses a key
 * that is absent or of another type, and lends its data until the result is destroyed.
 */
typedef struct n4m_method_result_s n4m_method_result_t;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Makes a context. Release it with `n4m_context_destroy`.
 */
enum n4m_status_t n4m_context_create(n4m_context_t **out);

/**
 * Releases a context. What was made with it lives on.
 */
void n4m_context_destroy(n4m_context_t *ctx);

/**
 * Why `n4m_optimizer_create`, `n4m_optimizer_load` or `n4m_finetune_estimator` last failed with
 * this context. Never NULL, and owned by the context, which is optional.
 */
const char *n4m_context_last_error(const n4m_context_t *ctx);

/**
 * Empties the text of the last error. The context is optional.
 */
void n4m_context_clear_error(n4m_context_t *ctx);

/**
 * Stores a seed that nothing draws from: an optimizer takes its seed from its options.
 */
enum n4m_status_t n4m_context_set_seed(n4m_context_t *ctx, uint64_t seed);

/**
 * The stored seed, 0 at first.
 */
enum n4m_status_t n4m_context_get_seed(const n4m_context_t *ctx, uint64_t *out);

/**
 * Sets the most threads of `n4m_finetune_estimator`; 0 or less means one for each core. Results
 * do not depend on it.
 */
enum n4m_status_t n4m_context_set_num_threads(n4m_context_t *ctx, int32_t num_threads);

/**
 * The thread count as it was set, 0 at first.
 */
enum n4m_status_t n4m_context_get_num_threads(const n4m_context_t *ctx, int32_t *out);

/**
 * A few static words for any status.
 */
const char *n4m_status_to_string(enum n4m_status_t status);

/**
 * The bytes in one element, or 0 if the type is unknown.
 */
size_t n4m_dtype_size(enum n4m_dtype_t dtype);

/**
 * The static name of an element type, such as "f64".
 */
const char *n4m_dtype_to_string(enum n4m_dtype_t dtype);

/**
 * Describes `data`, which the view borrows, and checks it like `n4m_matrix_view_validate`.
 */
enum n4m_status_t n4m_matrix_view_init_strided(struct n4m_matrix_view_t *out,
                                               void *data,
                                               int64_t rows,
                                               int64_t cols,
                                               int64_t row_stride,
                                               int64_t col_stride,
                                               enum n4m_dtype_t dtype);

/**
 * Describes a matrix that is stored row after row.
 */
enum n4m_status_t n4m_matrix_view_init_rowmajor(struct n4m_matrix_view_t *out,
                                                void *data,
                                                int64_t rows,
                                                int64_t cols,
                                                enum n4m_dtype_t dtype);

/**
 * Describes a matrix that is stored column after column.
 */
enum n4m_status_t n4m_matrix_view_init_colmajor(struct n4m_matrix_view_t *out,
                                                void *data,
                                                int64_t rows,
                                                int64_t cols,
                                                enum n4m_dtype_t dtype);

/**
 * Refuses a negative size, an unknown dtype, NULL data for a matrix that has cells, and a stride
 * that is negative, or 0 along two or more elements.
 */
enum n4m_status_t n4m_matrix_view_validate(const struct n4m_matrix_view_t *view);

/**
 * Describes the array. The view is for reading, and is valid until the array is freed.
 */
enum n4m_status_t n4m_array_view(const n4m_array_t *array, struct n4m_matrix_view_t *out);

/**
 * The rows and columns of the array.
 */
enum n4m_status_t n4m_array_shape(const n4m_array_t *array, int64_t *out_rows, int64_t *out_cols);

/**
 * The type of the elements of the array.
 */
enum n4m_status_t n4m_array_dtype(const n4m_array_t *array, enum n4m_dtype_t *out);

/**
 * Releases an array.
 */
void n4m_array_free(n4m_array_t *array);

/**
 * Makes a plan of no samples and no folds. Release it with `n4m_validation_plan_destroy`.
 */
enum n4m_status_t n4m_validation_plan_create(n4m_validation_plan_t **out);

/**
 * Releases a plan.
 */
void n4m_validation_plan_destroy(n4m_validation_plan_t *plan);

/**
 * Sets the number of rows that the plan is for. Folds take less memory if this comes first.
 */
enum n4m_status_t n4m_validation_plan_set_n_samples(n4m_validation_plan_t *plan, int64_t n_samples);

/**
 * Appends a fold of at least one training row and one test row.
 */
enum n4m_status_t n4m_validation_plan_add_fold(n4m_validation_plan_t *plan,
                                               const int64_t *train,
                                               int64_t n_train,
                                               const int64_t *test,
                                               int64_t n_test);

/**
 * The number of rows that the plan is for.
 */
enum n4m_status_t n4m_validation_plan_get_n_samples(const n4m_validation_plan_t *plan,
                                                    int64_t *out);

/**
 * The number of folds.
 */
enum n4m_status_t n4m_validation_plan_get_n_folds(const n4m_validation_plan_t *plan, int32_t *out);

/**
 * Reads one number.
 */
enum n4m_status_t n4m_method_result_get_scalar(const n4m_method_result_t *result,
                                               const char *key,
                                               double *out);

/**
 * Lends a row-major matrix.
 */
enum n4m_status_t n4m_method_result_get_double_matrix(const n4m_method_result_t *result,
                                                      const char *key,
                                                      const double **out_data,
                                                      int64_t *out_rows,
                                                      int64_t *out_cols);

/**
 * Lends a vector of `int32_t`.
 */
enum n4m_status_t n4m_method_result_get_int_vector(const n4m_method_result_t *result,
                                                   const char *key,
                                                   const int32_t **out_data,
                                                   int32_t *out_size);

/**
 * Lends a vector of `int64_t`.
 */
enum n4m_status_t n4m_method_result_get_int64_vector(const n4m_method_result_t *result,
                                                     const char *key,
                                                     const int64_t **out_data,
                                                     int64_t *out_size);

/**
 * Releases a result and all that it lent.
 */
void n4m_method_result_destroy(n4m_method_result_t *result);

/**
 * `N4M_ABI_VERSION_MAJOR` of the library that is loaded.
 */
uint32_t n4m_get_abi_version_major(void);

/**
 * `N4M_ABI_VERSION_MINOR` of the library that is loaded.
 */
uint32_t n4m_get_abi_version_minor(void);

/**
 * `N4M_ABI_VERSION_PATCH` of the library that is loaded.
 */
uint32_t n4m_get_abi_version_patch(void);

/**
 * `N4M_ABI_VERSION_INT` of the library that is loaded.
 */
uint32_t n4m_get_abi_version_int(void);

/**
 * Static text of the form "X.Y.Z+abi.A.B.C".
 */
const char *n4m_get_version_string(void);

/**
 * Static text that says how the library was built.
 */
const char *n4m_get_build_info(void);

/**
 * Static and empty: a build records no revision.
 */
const char *n4m_get_git_revision(void);

/**
 * Whether this library serves a program that was built for the given ABI: another major version
 * is `N4M_ERR_ABI_MISMATCH`, and a later minor one `N4M_ERR_VERSION_INCOMPATIBLE`.
 */
enum n4m_status_t n4m_check_abi_compatibility(uint32_t major, uint32_t minor);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* N4M_N4M_H */
