//! A bounded store of used buffers. Allocators hand large blocks back to the system, and faulting
//! their pages in again costs more than a whole small cross-validation.

use std::sync::Mutex;

const SMALLEST: usize = 1 << 11;
const TOTAL: usize = 5 << 20;
const MOST: usize = 128;

// Never waited for: a fork may have copied it locked.
static SPARE: Mutex<Vec<Vec<f64>>> = Mutex::new(Vec::new());

/// A buffer of `len` numbers of no meaning, if one of about that size is spare.
pub(super) fn take(len: usize) -> Option<Vec<f64>> {
    if len < SMALLEST {
        return None;
    }
    let mut spare = SPARE.try_lock().ok()?;
    let fitting = spare.iter().rposition(|buffer| (len..len + len / 4).contains(&buffer.len()))?;
    Some(spare.remove(fitting))
}

/// Keeps a buffer for later, dropping the oldest to stay within bounds.
pub(super) fn give(buffer: Vec<f64>) {
    if (SMALLEST..=TOTAL).contains(&buffer.len())
        && let Ok(mut spare) = SPARE.try_lock()
    {
        spare.push(buffer);
        let mut held: usize = spare.iter().map(Vec::len).sum();
        while held > TOTAL || spare.len() > MOST {
            held -= spare.remove(0).len();
        }
    }
}
