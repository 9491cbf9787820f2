//! A failed allocation aborts the process, so each stage of a large job first asks for its room.

use crate::Result;
use crate::error::ensure;

/// Asking for less would take longer than small jobs do.
const LEAST_ASKED_BYTES: f64 = 3.2e7;

/// Refuses unless the allocator has room for `numbers` of eight bytes, which `what` would take.
pub(super) fn ensure_room(numbers: f64, what: std::fmt::Arguments) -> Result<()> {
    let (bytes, mut probe) = (8.0 * numbers, Vec::<u8>::new());
    ensure!(
        bytes < LEAST_ASKED_BYTES || probe.try_reserve_exact(bytes as usize).is_ok(),
        OutOfMemory,
        "{what} would take about {:.1} GB, more than memory holds",
        bytes / 1e9
    );
    // An allocation that nothing uses may be optimized away, and then it never fails.
    std::hint::black_box(probe);
    Ok(())
}
