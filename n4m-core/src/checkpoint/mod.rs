//! N4MOPT, the portable checkpoint format: [`Optimizer::save`], [`Optimizer::load`], and its limits.

mod bytes;
mod config;
mod envelope;
mod sampler_state;
mod trials;

pub use bytes::{MAX_BYTES, MAX_COUNT, MAX_TEXT_BYTES};
pub(crate) use bytes::{Reader, Writer};

use crate::error::ensure;
use crate::math::SplitMix64;
use crate::{Error, Optimizer, Result, SearchSpace, Status};

/// The only generator there is.
const SPLITMIX64: u32 = 0;

/// The highest age of a study or trial, in seconds.
const MAX_AGE: f64 = 1e9;

impl Optimizer {
    /// The whole study as N4MOPT bytes, running trials and queued warm starts included.
    ///
    /// ```
    /// use n4m_core::{Domain, Optimizer, Options, SearchSpace};
    ///
    /// let mut space = SearchSpace::new();
    /// space.add("x", Domain::float(0.0, 1.0))?;
    /// let mut original = Optimizer::new(&space, Options::default())?;
    /// let running = original.ask()?.id();
    ///
    /// let mut resumed = Optimizer::load(&original.save()?)?;
    /// resumed.tell(running, 0.5)?;
    /// assert_eq!(resumed.ask()?.param("x")?.value(), original.ask()?.param("x")?.value());
    /// # Ok::<(), n4m_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// `Unsupported` if the study is past [`MAX_BYTES`], [`MAX_COUNT`] or [`MAX_TEXT_BYTES`].
    pub fn save(&self) -> Result<Vec<u8>> {
        let (space, history, elapsed) = (&*self.space, &self.history, self.elapsed());
        envelope::seal(|out| {
            let axes = space.axes().iter().map(|axis| (axis.name(), axis.domain()));
            envelope::write_section(out, |out| config::write_space(out, axes, space.constraints()));
            envelope::write_section(out, |out| config::write_options(out, &self.options));
            out.u32(SPLITMIX64);
            out.u64(self.rng.state());
            out.f64(elapsed.min(MAX_AGE));
            trials::write(out, self, elapsed);
            out.list(&self.queue, |out, warm_start| {
                out.list(warm_start.values(), |out, &(axis, value)| {
                    out.str(space.axes()[axis].name());
                    out.f64(value);
                });
            });
            sampler_state::write(out, self.options.sampler, &*self.sampler, history);
        })
    }

    /// Restores a study. Given the same events, it goes on bit for bit as the saved one would.
    /// The time that it spent as a checkpoint does not count towards its timeout.
    ///
    /// # Errors
    /// `VersionIncompatible` for a later format, and `CorruptBuffer` for any other fault.
    pub fn load(checkpoint: &[u8]) -> Result<Self> {
        Self::read(envelope::open(checkpoint)?).map_err(|error| match error.status() {
            Status::VersionIncompatible | Status::OutOfMemory => error,
            _ => Error::new(Status::CorruptBuffer, format!("the checkpoint is damaged: {error}")),
        })
    }

    fn read(mut input: Reader<'_>) -> Result<Self> {
        let space = envelope::read_section(&mut input, config::read_space)?;
        let options = envelope::read_section(&mut input, config::read_options)?;
        let mut study = Self::new(&space, options)?;

        let generator = input.u32()?;
        ensure!(generator == SPLITMIX64, CorruptBuffer, "there is no generator {generator}");
        study.rng = SplitMix64::new(input.u64()?);
        let elapsed = read_age(&mut input)?;
        trials::read(&mut input, &study.space, &mut study.history, elapsed)?;
        for _ in 0..input.count()? {
            study.enqueue_indexed(&input.list(|input| Ok((input.str()?, input.f64()?)))?)?;
        }
        sampler_state::read(&mut input, &mut study)?;
        input.finish()?;
        study.resume(elapsed);
        Ok(study)
    }
}

impl SearchSpace {
    /// The space as bytes, whether or not it would pass [`check`](Self::check). This serves to
    /// copy a space between processes; to store or exchange one, use [`to_json`](Self::to_json).
    #[doc(hidden)]
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut out = Writer::default();
        let axes = self.axes().iter().map(|axis| (axis.name.as_str(), &axis.domain));
        config::write_space(&mut out, axes, self.constraints());
        out.list(&self.origins, |out, origin| out.str(&serde_json::json!(origin).to_string()));
        out.finish()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    #[doc(hidden)]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut input = Reader::new(bytes);
        let mut space = config::read_space(&mut input)?;
        space.origins = input.list(|input| {
            serde_json::from_str(input.str()?)
                .map_err(|error| Error::new(Status::CorruptBuffer, error.to_string()))
        })?;
        input.finish().map(|()| space)
    }
}

fn read_age(input: &mut Reader<'_>) -> Result<f64> {
    let age = input.f64()?;
    ensure!((0.0..=MAX_AGE).contains(&age), CorruptBuffer, "an age is {age:?} seconds");
    Ok(age)
}
