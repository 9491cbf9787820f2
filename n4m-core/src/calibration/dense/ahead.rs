//! Prefetching. Hardware fetches only while a loop is reading, so memory would idle whenever a
//! kernel computes on cached rows, and the kernel would idle while the next rows arrive.

/// The most bytes asked for in one step: two cache lines.
const LONGEST_STEP: usize = 128;
/// The cells of its broad side that a kernel takes in one step.
const CELLS_A_STEP: usize = 32;

/// Rows that will be read next. A kernel requests a little of them in each turn of its loop.
#[derive(Clone, Copy)]
pub struct Ahead<'a> {
    origin: *const i8,
    row_stride: isize,
    cell: usize,
    width: usize,
    step: usize,
    rows: &'a [usize],
    next: *const i8,
    bytes_left: usize,
}

impl<'a> Ahead<'a> {
    /// `rows` of a matrix whose rows start `stride` cells apart and hold `width` cells.
    pub fn new<T>(origin: *const T, stride: isize, width: usize, rows: &'a [usize]) -> Self {
        let (origin, cell) = (origin.cast(), size_of::<T>());
        let (row_stride, step) = (stride.wrapping_mul(cell as isize), LONGEST_STEP);
        Self { origin, row_stride, cell, width, step, rows, next: origin, bytes_left: 0 }
    }

    /// Slows the requests to last for that many sweeps over as many rows. A burst would fill the
    /// queue to memory, and stall the kernel.
    pub fn spread_over(self, sweeps: usize) -> Self {
        Self { step: (CELLS_A_STEP * self.cell).div_ceil(sweeps.max(1)).min(LONGEST_STEP), ..self }
    }

    pub fn nothing() -> Self {
        Self::new(std::ptr::null::<f64>(), 0, 0, &[])
    }

    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    pub(super) fn step(&mut self, level: fearless_simd::Level) {
        if self.bytes_left == 0 {
            let Some((&row, rest)) = self.rows.split_first() else { return };
            self.next = self.origin.wrapping_offset(self.row_stride.wrapping_mul(row as isize));
            (self.rows, self.bytes_left) = (rest, self.width * self.cell);
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(sse2) = level.as_sse2() {
            prefetch(sse2, self.next, self.step);
        }
        self.next = self.next.wrapping_add(self.step);
        self.bytes_left = self.bytes_left.saturating_sub(self.step);
    }
}

fearless_simd::kernel!(
    #[inline(always)]
    fn prefetch(_sse2: Sse2, address: *const i8, step: usize) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address);
        _mm_prefetch::<_MM_HINT_T0>(address.wrapping_add(step / 2));
    }
);
