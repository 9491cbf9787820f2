//! All that is unsafe about being called from C: pointers, enums and panics.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, NonNull};
use std::slice;

use n4m_core::{Code, Error, Result, Status};

use crate::base::n4m_status_t;

/// Runs the body of an export.
pub fn guard(body: impl FnOnce() -> Result<()>) -> n4m_status_t {
    guard_and_report(body, |_| {})
}

/// The only place where an [`Error`] or a panic becomes a status.
pub fn guard_and_report(
    body: impl FnOnce() -> Result<()>,
    report: impl FnOnce(&Error),
) -> n4m_status_t {
    let error = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return n4m_status_t::N4M_OK,
        Ok(Err(error)) => error,
        Err(_) => Error::new(Status::Internal, "n4m panicked; standard error has the details"),
    };
    report(&error);
    n4m_status_t::from_repr(error.status() as usize).unwrap_or(n4m_status_t::N4M_ERR_INTERNAL)
}

pub fn invalid(message: String) -> Error {
    Error::new(Status::InvalidArgument, message)
}

pub fn non_null<T>(pointer: *const T, name: &str) -> Result<NonNull<T>> {
    NonNull::new(pointer.cast_mut())
        .ok_or_else(|| Error::new(Status::NullPointer, format!("{name} must not be NULL")))
}

pub unsafe fn shared<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    Ok(unsafe { non_null(pointer, name)?.as_ref() })
}

pub unsafe fn exclusive<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T> {
    Ok(unsafe { non_null(pointer, name)?.as_mut() })
}

/// A required array. Its pointer is checked before its length.
pub unsafe fn elements<'a, T>(
    pointer: *const T,
    len: impl Into<i64>,
    name: &str,
) -> Result<&'a [T]> {
    let (pointer, len) = (non_null(pointer, name)?, len.into());
    let most = isize::MAX as usize / size_of::<T>();
    match usize::try_from(len) {
        Ok(len) if len <= most => Ok(unsafe { slice::from_raw_parts(pointer.as_ptr(), len) }),
        _ => Err(invalid(format!("the length of {name} must lie in [0, {most}], got {len}"))),
    }
}

pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    let text = unsafe { CStr::from_ptr(non_null(pointer, name)?.as_ptr()) };
    text.to_str().map_err(|_| invalid(format!("{name} must be UTF-8, got {text:?}")))
}

/// Text for which NULL means the empty string.
pub unsafe fn optional_text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    if pointer.is_null() { Ok("") } else { unsafe { text(pointer, name) } }
}

/// The number that C passed as the enum `E`, declared or not.
pub unsafe fn number<E>(raw: MaybeUninit<E>) -> i32 {
    const { assert!(size_of::<E>() == size_of::<i32>()) };
    unsafe { raw.as_ptr().cast::<i32>().read() }
}

/// The member of a core enum that has this number.
pub unsafe fn member<T: Code, E>(raw: MaybeUninit<E>) -> Result<T> {
    T::from_code(unsafe { number(raw) })
}

/// The C enum that has the number of this member.
pub fn c_enum<E>(member: impl Code) -> MaybeUninit<E> {
    const { assert!(size_of::<E>() == size_of::<i32>()) };
    // SAFETY: the sizes are equal, and `MaybeUninit` may hold any bits.
    unsafe { std::mem::transmute_copy(&member.code()) }
}

/// Stores what `value` gives in a required output, which is checked first.
pub unsafe fn answer<T>(out: *mut T, value: impl FnOnce() -> Result<T>) -> Result<()> {
    let out = non_null(out, "the output")?;
    unsafe { out.write(value()?) };
    Ok(())
}

/// Stores a value in an optional output.
pub unsafe fn offer<T>(out: *mut T, value: T) {
    if !out.is_null() {
        unsafe { out.write(value) };
    }
}

/// Like [`answer`], for a handle: it is NULL after a failure.
pub unsafe fn lend<T>(out: *mut *mut T, handle: impl FnOnce() -> Result<*mut T>) -> Result<()> {
    unsafe {
        offer(out, ptr::null_mut());
        answer(out, handle)
    }
}

/// Like [`lend`], for a new handle, which the caller must [`destroy`].
pub unsafe fn create<T>(out: *mut *mut T, value: impl FnOnce() -> Result<T>) -> Result<()> {
    unsafe { lend(out, || Ok(Box::into_raw(Box::new(value()?)))) }
}

pub unsafe fn destroy<T>(handle: *mut T) {
    guard(|| {
        non_null(handle, "handle").map(|owned| drop(unsafe { Box::from_raw(owned.as_ptr()) }))
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(guard(|| panic!("a fault")), n4m_status_t::N4M_ERR_INTERNAL);
    }

    #[test]
    fn every_status_of_the_core_keeps_its_name() {
        for status in Status::members() {
            let returned = guard(|| Err(Error::new(status, "")));
            assert_eq!(format!("{returned:?}"), format!("N4M_ERR_{}", status.name()));
        }
    }
}
