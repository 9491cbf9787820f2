//! Prefetching. Hardware fetches only while a loop is reading, so memory would idle whenever a
//! kernel computes on cached rows, and the kernel would idle while the next rows arrive.

/// The bytes asked for in one step: two cache lines.
const STEP: usize = 128;

/// Rows that will be read next. A kernel requests a little of them in each turn of its loop.
#[derive(Clone, Copy)]
pub struct Ahead<'a> {
    origin: *const i8,
    row_stride: isize,
    steps_a_row: usize,
    rows: &'a [usize],
    next: *const i8,
    steps_left: usize,
}

impl<'a> Ahead<'a> {
    /// `rows` of a matrix whose rows start `stride` cells apart and hold `width` cells.
    pub fn new<T>(origin: *const T, stride: isize, width: usize, rows: &'a [usize]) -> Self {
        let (origin, cell) = (origin.cast(), size_of::<T>());
        let (row_stride, steps_a_row) =
            (stride.wrapping_mul(cell as isize), (width * cell).div_ceil(STEP));
        Self { origin, row_stride, steps_a_row, rows, next: origin, steps_left: 0 }
    }

    pub fn nothing() -> Self {
        Self::new(std::ptr::null::<f64>(), 0, 0, &[])
    }

    #[inline(always)]
    pub(super) fn step(&mut self, level: fearless_simd::Level) {
        if self.steps_left == 0 {
            let Some((&row, rest)) = self.rows.split_first() else { return };
            self.next = self.origin.wrapping_offset(self.row_stride.wrapping_mul(row as isize));
            (self.rows, self.steps_left) = (rest, self.steps_a_row);
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(sse2) = level.as_sse2() {
            prefetch(sse2, self.next);
        }
        (self.next, self.steps_left) = (self.next.wrapping_add(STEP), self.steps_left - 1);
    }
}

fearless_simd::kernel!(
    #[inline(always)]
    fn prefetch(_sse2: Sse2, address: *const i8) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address);
        _mm_prefetch::<_MM_HINT_T0>(address.wrapping_add(STEP / 2));
    }
);
