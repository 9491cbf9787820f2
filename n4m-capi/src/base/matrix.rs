//! Views of the caller's matrices, and the array that carries a checkpoint.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use n4m_core::calibration::{Float, Samples};
use n4m_core::{Error, Result, Status};
use ndarray::{ArrayView2, ShapeBuilder};

use super::n4m_dtype_t::{self, N4M_DTYPE_F32, N4M_DTYPE_F64, N4M_DTYPE_I64};
use super::{n4m_dtype_size, n4m_status_t};
use crate::boundary::{answer, destroy, guard, invalid, non_null, number, shared};

/// A matrix in memory that someone else owns. Strides count elements, not bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct n4m_matrix_view_t {
    pub data: *mut c_void,
    pub rows: i64,
    pub cols: i64,
    pub row_stride: i64,
    pub col_stride: i64,
    pub dtype: MaybeUninit<n4m_dtype_t>,
    /// Ignored.
    pub reserved0: MaybeUninit<i32>,
}

impl n4m_matrix_view_t {
    unsafe fn validate(&self, name: &str) -> Result<()> {
        let Self { data, rows, cols, row_stride, col_stride, dtype, .. } = *self;
        if rows < 0 || cols < 0 {
            return Err(invalid(format!("{name} has the negative shape {rows} x {cols}")));
        }
        if unsafe { n4m_dtype_size(dtype) } == 0 {
            let dtype = unsafe { number(dtype) };
            return Err(invalid(format!("the dtype of {name} must be 1 to 4, got {dtype}")));
        }
        if rows > 0 && cols > 0 {
            non_null(data, &format!("the data of {name}"))?;
        }
        if row_stride < i64::from(rows > 1) || col_stride < i64::from(cols > 1) {
            return Err(self.bad_strides(name, "must be positive"));
        }
        Ok(())
    }

    /// The matrix as the core reads it, without a copy.
    pub(crate) unsafe fn samples(&self, name: &str) -> Result<Samples<'_>> {
        unsafe {
            self.validate(name)?;
            match n4m_dtype_t::declared(self.dtype) {
                Some(N4M_DTYPE_F64) => self.typed::<f64>(name),
                Some(N4M_DTYPE_F32) => self.typed::<f32>(name),
                _ => Err(Error::new(
                    Status::DtypeMismatch,
                    format!("{name} must hold f64 or f32, but holds integers"),
                )),
            }
        }
    }

    unsafe fn typed<T: Float>(&self, name: &str) -> Result<Samples<'_>> {
        let (data, Self { rows, cols, .. }) = (self.data.cast::<T>(), *self);
        if !(1..=i32::MAX.into()).contains(&cols) || rows == 0 {
            return Err(invalid(format!(
                "{name} needs at least one row and 1 to 2^31 - 1 columns, got {rows} x {cols}"
            )));
        }
        if !data.is_aligned() {
            return Err(invalid(format!("the data of {name} must be aligned, got {data:p}")));
        }
        // A stride along a single row or column is never taken, whatever it says.
        let taken = |len, stride| if len > 1 { stride } else { 1 };
        let strides = [taken(rows, self.row_stride), taken(cols, self.col_stride)];
        let [rows, cols, down, across] = [rows, cols, strides[0], strides[1]].map(i128::from);
        let reach = (rows * cols).max((rows - 1) * down + (cols - 1) * across + 1);
        if reach > (isize::MAX as usize / size_of::<T>()) as i128 {
            return Err(self.bad_strides(name, "must not reach past the address space"));
        }
        let shape = (rows as usize, cols as usize).strides((down as usize, across as usize));
        // SAFETY: the checks above are those that ndarray requires; the caller vouches for the cells.
        Ok(T::samples(unsafe { ArrayView2::from_shape_ptr(shape, data) }))
    }

    fn bad_strides(&self, name: &str, rule: &str) -> Error {
        let Self { rows, cols, row_stride, col_stride, .. } = *self;
        let given = format!("{row_stride} and {col_stride} for the shape {rows} x {cols}");
        Error::new(Status::StrideInvalid, format!("the strides of {name} {rule}, got {given}"))
    }
}

/// Describes `data`, which the view borrows, and checks it like `n4m_matrix_view_validate`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_matrix_view_init_strided(
    out: *mut n4m_matrix_view_t,
    data: *mut c_void,
    rows: i64,
    cols: i64,
    row_stride: i64,
    col_stride: i64,
    dtype: MaybeUninit<n4m_dtype_t>,
) -> n4m_status_t {
    let reserved0 = MaybeUninit::new(0);
    let view = n4m_matrix_view_t { data, rows, cols, row_stride, col_stride, dtype, reserved0 };
    guard(|| unsafe { answer(out, || view.validate("the view").map(|()| view)) })
}

/// Describes a matrix that is stored row after row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_matrix_view_init_rowmajor(
    out: *mut n4m_matrix_view_t,
    data: *mut c_void,
    rows: i64,
    cols: i64,
    dtype: MaybeUninit<n4m_dtype_t>,
) -> n4m_status_t {
    unsafe { n4m_matrix_view_init_strided(out, data, rows, cols, cols, 1, dtype) }
}

/// Describes a matrix that is stored column after column.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_matrix_view_init_colmajor(
    out: *mut n4m_matrix_view_t,
    data: *mut c_void,
    rows: i64,
    cols: i64,
    dtype: MaybeUninit<n4m_dtype_t>,
) -> n4m_status_t {
    unsafe { n4m_matrix_view_init_strided(out, data, rows, cols, 1, rows, dtype) }
}

/// Refuses a negative size, an unknown dtype, NULL data for a matrix that has cells, and a stride
/// that is negative, or 0 along two or more elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_matrix_view_validate(view: *const n4m_matrix_view_t) -> n4m_status_t {
    guard(|| unsafe { shared(view, "view")?.validate("the view") })
}

pub struct n4m_array_s {
    words: Vec<i64>,
}

/// One row of `int64_t` whose memory is a checkpoint. It never changes.
pub type n4m_array_t = n4m_array_s;

impl n4m_array_s {
    /// A checkpoint is always a whole number of words.
    pub(crate) fn new(checkpoint: &[u8]) -> Self {
        Self { words: checkpoint.as_chunks().0.iter().copied().map(i64::from_ne_bytes).collect() }
    }
}

/// Describes the array. The view is for reading, and is valid until the array is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_array_view(
    array: *const n4m_array_t,
    out: *mut n4m_matrix_view_t,
) -> n4m_status_t {
    let Some(n4m_array_s { words }) = (unsafe { array.as_ref() }) else {
        return n4m_status_t::N4M_ERR_NULL_POINTER;
    };
    let (data, dtype) = (words.as_ptr().cast_mut().cast(), MaybeUninit::new(N4M_DTYPE_I64));
    unsafe { n4m_matrix_view_init_rowmajor(out, data, 1, words.len() as i64, dtype) }
}

/// The rows and columns of the array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_array_shape(
    array: *const n4m_array_t,
    out_rows: *mut i64,
    out_cols: *mut i64,
) -> n4m_status_t {
    guard(|| unsafe {
        let words = &shared(array, "array")?.words;
        answer(out_rows, || answer(out_cols, || Ok(words.len() as i64)).map(|()| 1))
    })
}

/// The type of the elements of the array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_array_dtype(
    array: *const n4m_array_t,
    out: *mut n4m_dtype_t,
) -> n4m_status_t {
    guard(|| unsafe { answer(out, || shared(array, "array").map(|_| N4M_DTYPE_I64)) })
}

/// Releases an array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_array_free(array: *mut n4m_array_t) {
    unsafe { destroy(array) }
}
