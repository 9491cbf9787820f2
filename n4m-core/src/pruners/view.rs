//! What a pruner would say to one trial, in a form that can travel with that trial.

use rustc_hash::FxHashMap;

use super::racing::Race;
use crate::Result;
use crate::checkpoint::{Reader, Writer};

/// How the reports of one trial are judged while the rest of the study stands still.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Outlook {
    /// The highest loss that survives each step. Any loss survives the other steps.
    Cutoffs(FxHashMap<i32, f64>),
    Race(Race),
}

/// The pruner as it stood when one trial was asked, for a worker that cannot reach the study.
///
/// It gives the study's own answers as long as no other trial has reported or ended since.
///
/// ```
/// use n4m_core::study::PrunerView;
/// use n4m_core::{Domain, Optimizer, Options, Pruner, SearchSpace};
///
/// let mut space = SearchSpace::new();
/// space.add("x", Domain::float(0.0, 1.0))?;
/// let options = Options { pruner: Pruner::Asha, reduction_factor: 2, ..Options::default() };
/// let mut optimizer = Optimizer::new(&space, options)?;
/// let first = optimizer.ask()?.id();
/// optimizer.tell_intermediate(first, 0, 1.0)?;
///
/// let second = optimizer.ask()?.id();
/// let sent = optimizer.pruner_view(second)?.to_bytes()?;
/// assert!(PrunerView::from_bytes(&sent)?.should_prune(0, 2.0));
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct PrunerView {
    pub(crate) maximize: bool,
    pub(crate) outlook: Outlook,
}

impl PrunerView {
    /// Takes the trial's next report, and says whether to stop.
    pub fn should_prune(&mut self, step: i32, score: f64) -> bool {
        let loss = if self.maximize { -score } else { score } + 0.0;
        match &mut self.outlook {
            Outlook::Cutoffs(cutoffs) => cutoffs.get(&step).is_some_and(|&cutoff| cutoff < loss),
            Outlook::Race(race) => race.observe(loss),
        }
    }

    /// The view as bytes, for another process of the same release.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut out = Writer::default();
        out.flag(self.maximize);
        out.flag(matches!(self.outlook, Outlook::Race(_)));
        match &self.outlook {
            Outlook::Race(race) => race.write(&mut out),
            Outlook::Cutoffs(cutoffs) => {
                out.u64(cutoffs.len() as u64);
                for (&step, &cutoff) in cutoffs {
                    out.i32(step);
                    out.f64(cutoff);
                }
            }
        }
        out.finish()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut input = Reader::new(bytes);
        let (maximize, races) = (input.flag()?, input.flag()?);
        let outlook = if races {
            Outlook::Race(Race::read(&mut input)?)
        } else {
            let cutoffs = (0..input.u64()?).map(|_| Ok((input.i32()?, input.f64()?)));
            Outlook::Cutoffs(cutoffs.collect::<Result<_>>()?)
        };
        input.finish().map(|()| Self { maximize, outlook })
    }
}
