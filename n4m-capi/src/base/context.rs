//! The thread count, and the text of the last error.

use std::ffi::c_char;

use n4m_core::Result;

use super::n4m_status_t;
use crate::boundary::{answer, create, destroy, exclusive, guard, guard_and_report, shared};

/// The most bytes in the text of an error, its NUL included.
pub const N4M_ERROR_BUFFER_BYTES: usize = 4096;

pub struct n4m_context_s {
    seed: u64,
    num_threads: i32,
    /// In place, so that a pointer to it stays valid as long as the context.
    error: [u8; N4M_ERROR_BUFFER_BYTES],
}

/// Holds a thread count and the text of the last error. For one thread at a time.
pub type n4m_context_t = n4m_context_s;

impl n4m_context_s {
    /// The thread count as the core takes it.
    pub(crate) fn threads(&self) -> usize {
        self.num_threads.max(0) as usize
    }

    fn set_error(&mut self, message: &str) {
        let mut end = message.len().min(N4M_ERROR_BUFFER_BYTES - 1);
        while !message.is_char_boundary(end) {
            end -= 1;
        }
        self.error[..end].copy_from_slice(&message.as_bytes()[..end]);
        self.error[end] = 0;
    }
}

/// Runs an export that makes a handle, and leaves the text of its error in the context.
pub(crate) unsafe fn create_in<T>(
    ctx: *mut n4m_context_t,
    out: *mut *mut T,
    value: impl FnOnce(&n4m_context_t) -> Result<T>,
) -> n4m_status_t {
    guard_and_report(
        || unsafe { create(out, || value(shared(ctx, "ctx")?)) },
        |error| {
            if let Some(context) = unsafe { ctx.as_mut() } {
                context.set_error(error.message());
            }
        },
    )
}

/// Makes a context. Release it with `n4m_context_destroy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_context_create(out: *mut *mut n4m_context_t) -> n4m_status_t {
    let error = [0; N4M_ERROR_BUFFER_BYTES];
    guard(|| unsafe { create(out, || Ok(n4m_context_s { seed: 0, num_threads: 0, error })) })
}

/// Releases a context. What was made with it lives on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_context_destroy(ctx: *mut n4m_context_t) {
    unsafe { destroy(ctx) }
}

/// Why `n4m_optimizer_create`, `n4m_optimizer_load` or `n4m_finetune_estimator` last failed with
/// this context. Never NULL, and owned by the context, which is optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_context_last_error(ctx: *const n4m_context_t) -> *const c_char {
    unsafe { ctx.as_ref() }.map_or(c"".as_ptr(), |context| context.error.as_ptr().cast())
}

/// Empties the text of the last error. The context is optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_context_clear_error(ctx: *mut n4m_context_t) {
    if let Some(context) = unsafe { ctx.as_mut() } {
        context.set_error("");
    }
}

/// Stores a seed that nothing draws from: an optimizer takes its seed from its options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_context_set_seed(ctx: *mut n4m_context_t, seed: u64) -> n4m_status_t {
    guard(|| unsafe { exclusive(ctx, "ctx").map(|context| context.seed = seed) })
}

/// The stored seed, 0 at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_context_get_seed(
    ctx: *const n4m_context_t,
    out: *mut u64,
) -> n4m_status_t {
    guard(|| unsafe { answer(out, || Ok(shared(ctx, "ctx")?.seed)) })
}

/// Sets the most threads of `n4m_finetune_estimator`; 0 or less means one for each core. Results
/// do not depend on it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_context_set_num_threads(
    ctx: *mut n4m_context_t,
    num_threads: i32,
) -> n4m_status_t {
    guard(|| unsafe { exclusive(ctx, "ctx").map(|context| context.num_threads = num_threads) })
}

/// The thread count as it was set, 0 at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_context_get_num_threads(
    ctx: *const n4m_context_t,
    out: *mut i32,
) -> n4m_status_t {
    guard(|| unsafe { answer(out, || Ok(shared(ctx, "ctx")?.num_threads)) })
}
