//! The threads that help a caller.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Workers;
use crate::Result;

/// Less work than this is over before another thread could join in.
const LEAST_SHARED_FLOPS: f64 = 2e6;
/// Less work than this takes less time than the scheduler gives a competing process.
const BRIEF_FLOPS: f64 = 3e8;

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// How many threads a caller gets who asks for at most `most`, or for the default with 0.
pub fn threads(most: usize) -> usize {
    // Parents that run a process on each core, such as joblib and Dask, set this.
    static DEFAULT: LazyLock<Option<NonZeroUsize>> =
        LazyLock::new(|| std::env::var("OMP_NUM_THREADS").ok()?.parse().ok());
    NonZeroUsize::new(most).or(*DEFAULT).map_or(*CORES, |most| most.get().min(*CORES))
}

pub struct Pool {
    threads: ThreadPool,
    process: u32,
    born: Instant,
    /// The pool's age, in microseconds, until which brief work stays with its caller.
    crowded_until: AtomicU64,
}

/// The pool, if that much work would gain by it.
pub fn for_work(flops: f64) -> Option<&'static Pool> {
    static POOL: Mutex<Option<&Pool>> = Mutex::new(None);
    if flops < LEAST_SHARED_FLOPS {
        return None;
    }
    // Never waited for: a fork may have copied it locked.
    let mut slot = POOL.try_lock().ok()?;
    let process = std::process::id();
    // After a fork the parent's pool has no threads.
    if slot.is_none_or(|pool| pool.process != process) {
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("n4m-{index}"));
        let threads = builder.num_threads(*CORES - 1).build().ok()?;
        *slot = Some(Box::leak(Box::new(Pool {
            threads,
            process,
            born: Instant::now(),
            crowded_until: 0.into(),
        })));
    }
    slot.filter(|pool| flops > BRIEF_FLOPS || pool.age() >= pool.crowded_until.load(Relaxed))
}

impl Pool {
    /// The caller works from the front and its helpers from the back, so that over many calls each
    /// core keeps meeting the same rows.
    pub fn map<T: Send, R: Send>(
        &self,
        workers: Workers,
        flops: f64,
        items: Vec<T>,
        task: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let helpers = workers.threads.min(items.len()) - 1;
        let mut results: Vec<Option<Result<R>>> = items.iter().map(|_| None).collect();
        let queue = Mutex::new(items.into_iter().zip(&mut results));
        let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        self.share(workers, helpers, flops, &|from_back| {
            let take = || if from_back { queue().next_back() } else { queue().next() };
            while let Some((item, slot)) = take() {
                if slot.insert(task(item)).is_err() {
                    queue().by_ref().for_each(drop);
                }
            }
        });
        results.into_iter().flatten().collect()
    }

    fn share(&self, workers: Workers, helpers: usize, flops: f64, drain: &(dyn Fn(bool) + Sync)) {
        let start = self.age();
        let drained = self.threads.in_place_scope(|scope| {
            let (working, finished) = mpsc::sync_channel::<()>(1);
            for working in std::iter::repeat_n(working, helpers) {
                scope.spawn(|_| {
                    drain(true);
                    drop(working);
                });
            }
            drain(false);
            let drained = self.age();
            wait(&finished, workers);
            drained
        });
        // On a busy machine a helper may get no core for milliseconds, and every pass would wait.
        let (now, worked) = (self.age(), drained - start);
        if flops <= BRIEF_FLOPS && now - drained > worked.max(1000) {
            self.crowded_until.store(now + 16 * (now - drained).min(10_000), Relaxed);
        }
    }

    fn age(&self) -> u64 {
        self.born.elapsed().as_micros() as u64
    }
}

/// Most waits are shorter than a sleep. In a long one the monitor must still be heard.
fn wait(finished: &Receiver<()>, workers: Workers) {
    let patience = Instant::now() + Duration::from_micros(300);
    while finished.try_recv() == Err(TryRecvError::Empty) && Instant::now() < patience {
        std::hint::spin_loop();
    }
    while finished.recv_timeout(Duration::from_millis(20)) == Err(RecvTimeoutError::Timeout) {
        let _ = workers.check();
    }
}
