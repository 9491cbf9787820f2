//! Named numbers, vectors and matrices that the caller owns.

use std::collections::BTreeMap;
use std::ffi::c_char;

use n4m_core::{Error, Result, Status};

use super::n4m_status_t;
use crate::boundary::{answer, destroy, guard, invalid, non_null, shared, text};

type Named<T> = BTreeMap<&'static str, T>;

#[derive(Default)]
pub struct n4m_method_result_s {
    pub(crate) scalars: Named<f64>,
    /// The cells in row-major order, and the shape.
    pub(crate) matrices: Named<(Vec<f64>, [usize; 2])>,
    pub(crate) ints: Named<Vec<i32>>,
    pub(crate) int64s: Named<Vec<i64>>,
}

/// Values by key. It never changes, and outlives whatever it was made from. A getter refuses a key
/// that is absent or of another type, and lends its data until the result is destroyed.
pub type n4m_method_result_t = n4m_method_result_s;

unsafe fn find<T>(values: &Named<T>, key: *const c_char) -> Result<&T> {
    let key = unsafe { text(key, "key") }?;
    values.get(key).ok_or_else(|| invalid(format!("the result has no {key:?} of this type")))
}

unsafe fn lend_vector<T, Size: TryFrom<usize>>(
    vectors: &Named<Vec<T>>,
    key: *const c_char,
    out_data: *mut *const T,
    out_size: *mut Size,
) -> Result<()> {
    let (out_data, out_size) = (non_null(out_data, "out_data")?, non_null(out_size, "out_size")?);
    let vector = unsafe { find(vectors, key) }?;
    let too_long = |_| Error::new(Status::Unsupported, "the size of the vector overflows its type");
    unsafe {
        out_size.write(vector.len().try_into().map_err(too_long)?);
        out_data.write(vector.as_ptr());
    }
    Ok(())
}

/// Reads one number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_method_result_get_scalar(
    result: *const n4m_method_result_t,
    key: *const c_char,
    out: *mut f64,
) -> n4m_status_t {
    guard(|| unsafe { answer(out, || find(&shared(result, "result")?.scalars, key).copied()) })
}

/// Lends a row-major matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_method_result_get_double_matrix(
    result: *const n4m_method_result_t,
    key: *const c_char,
    out_data: *mut *const f64,
    out_rows: *mut i64,
    out_cols: *mut i64,
) -> n4m_status_t {
    guard(|| unsafe {
        let (rows, cols) = (non_null(out_rows, "out_rows")?, non_null(out_cols, "out_cols")?);
        answer(out_data, || {
            let (cells, shape) = find(&shared(result, "result")?.matrices, key)?;
            rows.write(shape[0] as i64);
            cols.write(shape[1] as i64);
            Ok(cells.as_ptr())
        })
    })
}

/// Lends a vector of `int32_t`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_method_result_get_int_vector(
    result: *const n4m_method_result_t,
    key: *const c_char,
    out_data: *mut *const i32,
    out_size: *mut i32,
) -> n4m_status_t {
    guard(|| unsafe { lend_vector(&shared(result, "result")?.ints, key, out_data, out_size) })
}

/// Lends a vector of `int64_t`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_method_result_get_int64_vector(
    result: *const n4m_method_result_t,
    key: *const c_char,
    out_data: *mut *const i64,
    out_size: *mut i64,
) -> n4m_status_t {
    guard(|| unsafe { lend_vector(&shared(result, "result")?.int64s, key, out_data, out_size) })
}

/// Releases a result and all that it lent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_method_result_destroy(result: *mut n4m_method_result_t) {
    unsafe { destroy(result) }
}
