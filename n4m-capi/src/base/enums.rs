//! Statuses, element types and model families.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use strum::FromRepr;

use crate::boundary::number;

/// The outcome of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr)]
#[repr(C)]
pub enum n4m_status_t {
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
}

/// The type of the elements of a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr)]
#[repr(C)]
pub enum n4m_dtype_t {
    N4M_DTYPE_UNKNOWN = 0,
    N4M_DTYPE_F64 = 1,
    N4M_DTYPE_F32 = 2,
    N4M_DTYPE_I32 = 3,
    N4M_DTYPE_I64 = 4,
}

impl n4m_dtype_t {
    pub(super) unsafe fn declared(raw: MaybeUninit<Self>) -> Option<Self> {
        Self::from_repr(unsafe { number(raw) } as usize)
    }
}

/// A family of models. PLS_DA, OPLS_DA, MB_PLS, LW_PLS and AOM_PLS are reserved.
#[repr(C)]
pub enum n4m_algorithm_t {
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
}

/// A few static words for any status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_status_to_string(status: MaybeUninit<n4m_status_t>) -> *const c_char {
    use n4m_status_t::*;
    let words = |status| match status {
        N4M_OK => c"ok",
        N4M_ERR_INVALID_ARGUMENT => c"invalid argument",
        N4M_ERR_NULL_POINTER => c"null pointer",
        N4M_ERR_SHAPE_MISMATCH => c"shape mismatch",
        N4M_ERR_DTYPE_MISMATCH => c"dtype mismatch",
        N4M_ERR_STRIDE_INVALID => c"stride invalid",
        N4M_ERR_NOT_FITTED => c"model not fitted",
        N4M_ERR_NUMERICAL_FAILURE => c"numerical failure",
        N4M_ERR_CONVERGENCE_FAILED => c"convergence failed",
        N4M_ERR_OUT_OF_MEMORY => c"out of memory",
        N4M_ERR_UNSUPPORTED => c"unsupported operation",
        N4M_ERR_NOT_IMPLEMENTED => c"not implemented",
        N4M_ERR_ABI_MISMATCH => c"abi mismatch",
        N4M_ERR_IO => c"io error",
        N4M_ERR_CORRUPT_BUFFER => c"corrupt buffer",
        N4M_ERR_VERSION_INCOMPATIBLE => c"version incompatible",
        N4M_ERR_BACKEND_UNAVAILABLE => c"backend unavailable",
        N4M_ERR_CANCELLED => c"cancelled",
        N4M_ERR_INTERNAL => c"internal error",
    };
    n4m_status_t::from_repr(unsafe { number(status) } as usize)
        .map_or(c"unknown status", words)
        .as_ptr()
}

/// The bytes in one element, or 0 if the type is unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_dtype_size(dtype: MaybeUninit<n4m_dtype_t>) -> usize {
    use n4m_dtype_t::*;
    match unsafe { n4m_dtype_t::declared(dtype) } {
        Some(N4M_DTYPE_F64 | N4M_DTYPE_I64) => 8,
        Some(N4M_DTYPE_F32 | N4M_DTYPE_I32) => 4,
        Some(N4M_DTYPE_UNKNOWN) | None => 0,
    }
}

/// The static name of an element type, such as "f64".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_dtype_to_string(dtype: MaybeUninit<n4m_dtype_t>) -> *const c_char {
    use n4m_dtype_t::*;
    let name = match unsafe { n4m_dtype_t::declared(dtype) } {
        Some(N4M_DTYPE_UNKNOWN) => c"unknown",
        Some(N4M_DTYPE_F64) => c"f64",
        Some(N4M_DTYPE_F32) => c"f32",
        Some(N4M_DTYPE_I32) => c"i32",
        Some(N4M_DTYPE_I64) => c"i64",
        None => c"unknown_dtype",
    };
    name.as_ptr()
}
