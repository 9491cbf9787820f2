//! The age of a study, for timeouts and durations. Nothing else reads a clock.

use std::time::{Duration, Instant};

type Source = Box<dyn Fn() -> Duration + Send + Sync>;

pub(crate) struct Clock {
    source: Source,
    origin: Duration,
    age_at_origin: f64,
}

impl Clock {
    /// Counts on from `age`, by the time of the system.
    pub fn system(age: f64) -> Self {
        // Bare WebAssembly has no clock, and `Instant::now` panics there.
        if cfg!(all(target_family = "wasm", target_os = "unknown")) {
            return Self::new(age, Box::new(|| Duration::ZERO));
        }
        let start = Instant::now();
        Self::new(age, Box::new(move || start.elapsed()))
    }

    pub fn new(age: f64, source: Source) -> Self {
        Self { origin: source(), source, age_at_origin: age }
    }

    /// The age of the study, in seconds.
    pub fn age(&self) -> f64 {
        self.age_at_origin + (self.source)().saturating_sub(self.origin).as_secs_f64()
    }
}
