//! Order statistics of a growing set of losses.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

/// A loss that can be sorted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Loss(pub f64);

impl Eq for Loss {}

impl Ord for Loss {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Loss {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Losses in two heaps that meet at a quantile, so that the two next to it can be read at once.
#[derive(Default)]
pub(super) struct Ranking {
    leaders: BinaryHeap<Loss>,
    others: BinaryHeap<Reverse<Loss>>,
}

impl Ranking {
    pub fn len(&self) -> usize {
        self.leaders.len() + self.others.len()
    }

    /// Adds a loss, and makes leaders of the lowest `leaders` of all. That number never falls.
    pub fn insert(&mut self, loss: f64, leaders: usize) {
        let mut loss = Loss(loss);
        if let Some(mut last) = self.leaders.peek_mut()
            && loss < *last
        {
            std::mem::swap(&mut loss, &mut last);
        }
        self.others.push(Reverse(loss));
        while self.leaders.len() < leaders
            && let Some(Reverse(next)) = self.others.pop()
        {
            self.leaders.push(next);
        }
    }

    pub fn last_leader(&self) -> Option<f64> {
        self.leaders.peek().map(|loss| loss.0)
    }

    pub fn first_other(&self) -> Option<f64> {
        self.others.peek().map(|Reverse(loss)| loss.0)
    }
}
