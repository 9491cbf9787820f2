//! The one place that uses threads. Callers cut their work by its shape alone and get the results
//! back in order, so the number of threads changes no bit.

#[cfg(feature = "threads")]
mod pool;

use std::ops::{Deref, Range};

use super::control::Watch;
use crate::Result;

/// The threads that one piece of work may use.
#[derive(Clone, Copy)]
pub(super) struct Workers<'a> {
    watch: &'a Watch<'a>,
    pub threads: usize,
}

impl<'a> Workers<'a> {
    pub fn new(watch: &'a Watch<'a>) -> Self {
        #[cfg(feature = "threads")]
        let threads = pool::threads(watch.control.threads);
        #[cfg(not(feature = "threads"))]
        let threads = 1;
        Self { watch, threads }
    }

    /// Applies `task` to each item; `flops` estimates the whole. A task gets the workers that are
    /// left for it: all of them, or its own thread alone.
    #[cfg_attr(not(feature = "threads"), allow(unused_variables))]
    pub fn map<T: Send, R: Send>(
        self,
        flops: f64,
        items: impl IntoIterator<Item = T>,
        task: impl Fn(T, Self) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let items = items.into_iter();
        #[cfg(feature = "threads")]
        if self.threads > 1
            && let Some(pool) = pool::for_work(flops)
        {
            let items: Vec<T> = items.collect();
            return match items.len() {
                0 | 1 => items.into_iter().map(|item| task(item, self)).collect(),
                _ => pool.map(self, flops, items, |item| task(item, Self { threads: 1, ..self })),
            };
        }
        items.map(|item| task(item, self)).collect()
    }

    /// [`map`](Self::map) for a few equal tasks that can use threads themselves. Those that do not
    /// fill a round of the threads run one by one, and get them all.
    pub fn map_in_rounds<T: Send, R: Send>(
        self,
        flops: f64,
        mut items: Vec<T>,
        task: impl Fn(T, Self) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let rest = items.split_off(items.len() / self.threads * self.threads);
        let mut results = self.map(flops, items, &task)?;
        results.extend(self.map(0.0, rest, &task)?);
        Ok(results)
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
