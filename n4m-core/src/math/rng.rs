//! The random number generator.

/// SplitMix64 (Steele, Lea and Flood, 2014). Its whole state is one counter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SplitMix64 {
    state: u64,
}

impl SplitMix64 {
    const INCREMENT: u64 = 0x9E37_79B9_7F4A_7C15;

    /// Starts from a seed, or goes on from a saved [`state`](Self::state).
    pub fn new(state: u64) -> Self {
        Self { state }
    }

    pub fn state(&self) -> u64 {
        self.state
    }

    /// Moves on as if `draws` words had been taken.
    pub fn skip(&mut self, draws: u64) {
        self.state = self.state.wrapping_add(Self::INCREMENT.wrapping_mul(draws));
    }

    pub fn word(&mut self) -> u64 {
        self.skip(1);
        let z = (self.state ^ (self.state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        z ^ (z >> 31)
    }

    /// A uniform draw from [0, 1).
    pub fn unit(&mut self) -> f64 {
        (self.word() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// One of `items`, which must not be empty: the earlier, the likelier.
    pub fn early<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[(items.len() as f64 * self.unit() * self.unit()) as usize]
    }

    /// A uniform draw from `0..count`, which must not be empty.
    pub fn below(&mut self, count: usize) -> usize {
        ((self.unit() * count as f64) as usize).min(count - 1)
    }
}
