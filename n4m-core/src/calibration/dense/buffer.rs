//! The memory behind a matrix. Faulting fresh pages in costs more than a whole small
//! cross-validation, so used buffers are kept in a bounded store, and large ones take huge pages.

use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

const SMALLEST_KEPT: usize = 1 << 11;
const TOTAL_KEPT: usize = 5 << 20;
const MOST_KEPT: usize = 128;

// Never waited for: a fork may have copied it locked.
static SPARE: Mutex<Vec<Buffer>> = Mutex::new(Vec::new());

pub enum Buffer {
    Heap(Vec<f64>),
    #[cfg(target_os = "linux")]
    Mapped(memmap2::MmapMut),
}

impl Buffer {
    /// At least `len` numbers of no meaning.
    pub fn take(len: usize) -> Self {
        Self::spare(len).unwrap_or_else(|| Self::fresh(len))
    }

    /// Keeps the memory for later, dropping the oldest to stay within bounds.
    pub fn give_back(&mut self) {
        if (SMALLEST_KEPT..=TOTAL_KEPT).contains(&self.len())
            && let Ok(mut spare) = SPARE.try_lock()
        {
            spare.push(std::mem::replace(self, Self::Heap(Vec::new())));
            let mut held: usize = spare.iter().map(|buffer| buffer.len()).sum();
            while held > TOTAL_KEPT || spare.len() > MOST_KEPT {
                held -= spare.remove(0).len();
            }
        }
    }

    fn spare(len: usize) -> Option<Self> {
        let mut spare = (len >= SMALLEST_KEPT).then(|| SPARE.try_lock().ok())??;
        let fitting =
            spare.iter().rposition(|buffer| (len..len + len / 4).contains(&buffer.len()))?;
        Some(spare.remove(fitting))
    }

    fn fresh(len: usize) -> Self {
        #[cfg(target_os = "linux")]
        if len >= 1 << 19
            && let Ok(map) = memmap2::MmapMut::map_anon(len * size_of::<f64>())
            && map.advise(memmap2::Advice::HugePage).is_ok()
        {
            return Self::Mapped(map);
        }
        Self::Heap(vec![0.0; len])
    }
}

impl Deref for Buffer {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        match self {
            Self::Heap(numbers) => numbers,
            #[cfg(target_os = "linux")]
            Self::Mapped(bytes) => bytemuck::cast_slice(bytes),
        }
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        match self {
            Self::Heap(numbers) => numbers,
            #[cfg(target_os = "linux")]
            Self::Mapped(bytes) => bytemuck::cast_slice_mut(bytes),
        }
    }
}
