//! The one place that uses threads. Callers cut their work by its shape alone and get the results
//! back in order, so the number of threads changes no bit.

use std::ops::{Deref, Range};

use super::control::Watch;
use crate::Result;

/// Less work than this is over before another thread could join in.
const LEAST_SHARED_FLOPS: f64 = 2e6;

/// The threads that one piece of work may use.
#[derive(Clone, Copy)]
pub(super) struct Workers<'a> {
    watch: &'a Watch<'a>,
    pub threads: usize,
}

impl<'a> Workers<'a> {
    pub fn new(watch: &'a Watch<'a>) -> Self {
        let threads = match watch.control.threads {
            0 => pool::default_threads(),
            most => most.min(pool::cores()),
        };
        Self { watch, threads }
    }

    /// Applies `task` to each item; `flops` estimates the whole. A task gets the workers that are
    /// left for it: all of them, or its own thread alone.
    pub fn map<T: Send, R: Send>(
        self,
        flops: f64,
        items: impl IntoIterator<Item = T>,
        task: impl Fn(T, Self) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let items: Vec<T> = items.into_iter().collect();
        let helpers = self.threads.min(items.len()).saturating_sub(1);
        if helpers == 0 || flops < LEAST_SHARED_FLOPS {
            return items.into_iter().map(|item| task(item, self)).collect();
        }
        pool::map(self.watch, helpers, items, |item| task(item, Self { threads: 1, ..self }))
    }
}

impl<'a> Deref for Workers<'a> {
    type Target = Watch<'a>;

    fn deref(&self) -> &Self::Target {
        self.watch
    }
}

/// Piece number `piece` of `0..len`, cut into `count` even pieces.
pub(super) fn piece_of(len: usize, piece: usize, count: usize) -> Range<usize> {
    let edge = |piece: usize| (piece as u64 * len as u64 / count as u64) as usize;
    edge(piece)..edge(piece + 1)
}

/// Into how many slabs to cut `rows`, if each must repay a result of its own with `least` rows.
pub(super) fn slab_count(rows: usize, least: usize) -> usize {
    1 << (rows / least.max(1)).clamp(1, 16).ilog2()
}

#[cfg(feature = "threads")]
mod pool {
    use std::num::NonZeroUsize;
    use std::sync::mpsc::{self, RecvTimeoutError, TryRecvError};
    use std::sync::{LazyLock, Mutex, PoisonError};
    use std::time::{Duration, Instant};

    use rayon::{ThreadPool, ThreadPoolBuilder};

    use super::{Result, Watch};

    pub fn cores() -> usize {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        *CORES
    }

    /// Every core, unless a parent that runs one process a core has said otherwise, as joblib and
    /// Dask do.
    pub fn default_threads() -> usize {
        static ALLOWED: LazyLock<Option<NonZeroUsize>> =
            LazyLock::new(|| std::env::var("OMP_NUM_THREADS").ok()?.parse().ok());
        ALLOWED.map_or(cores(), |allowed| cores().min(allowed.get()))
    }

    /// A private pool for each process: after a fork, the parent's has no threads.
    fn pool() -> Option<&'static ThreadPool> {
        static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
        // Never waited for: a fork may have copied it locked.
        let mut slot = POOL.try_lock().ok()?;
        let process = std::process::id();
        if slot.is_none_or(|(owner, _)| owner != process) {
            let builder = ThreadPoolBuilder::new().thread_name(|index| format!("n4m-{index}"));
            let pool = builder.num_threads(cores() - 1).build().ok()?;
            *slot = Some((process, Box::leak(Box::new(pool))));
        }
        slot.map(|(_, pool)| pool)
    }

    /// The caller works from the front and its helpers from the back, so that over many calls each
    /// core keeps meeting the same rows.
    pub fn map<T: Send, R: Send>(
        watch: &Watch,
        helpers: usize,
        items: Vec<T>,
        task: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let Some(pool) = pool() else { return items.into_iter().map(task).collect() };
        let mut results: Vec<Option<Result<R>>> = items.iter().map(|_| None).collect();
        let queue = Mutex::new(items.into_iter().zip(&mut results));
        let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let drain = |from_back: bool| {
            let take = || if from_back { queue().next_back() } else { queue().next() };
            while let Some((item, slot)) = take() {
                if slot.insert(task(item)).is_err() {
                    queue().by_ref().for_each(drop);
                }
            }
        };
        pool.in_place_scope(|scope| {
            let (working, finished) = mpsc::sync_channel::<()>(0);
            for working in std::iter::repeat_n(working, helpers) {
                scope.spawn(|_| {
                    drain(true);
                    drop(working);
                });
            }
            drain(false);
            // Most waits are shorter than a sleep. In a long one the monitor must still be heard.
            let patience = Instant::now() + Duration::from_micros(300);
            while finished.try_recv() == Err(TryRecvError::Empty) && Instant::now() < patience {
                std::hint::spin_loop();
            }
            while finished.recv_timeout(Duration::from_millis(20)) == Err(RecvTimeoutError::Timeout)
            {
                let _ = watch.check();
            }
        });
        results.into_iter().flatten().collect()
    }
}

#[cfg(not(feature = "threads"))]
mod pool {
    use super::{Result, Watch};

    pub fn cores() -> usize {
        1
    }

    pub use cores as default_threads;

    pub fn map<T, R>(
        _: &Watch,
        _: usize,
        items: Vec<T>,
        task: impl Fn(T) -> Result<R>,
    ) -> Result<Vec<R>> {
        items.into_iter().map(task).collect()
    }
}
