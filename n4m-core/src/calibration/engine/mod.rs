//! Fits every fold of a plan without copying, centring or deflating any of them.

mod dual;
mod grams;
mod layout;
mod lockstep;
mod moments;
mod scoring;
mod table;
mod team;
#[cfg(test)]
mod tests;
mod training;

use std::ops::{Range, RangeInclusive};

use grams::Grams;
pub(super) use layout::SHARED_CACHE;
use layout::{Form, Layout};
use lockstep::BELOW_GRAM_FLOOR;
pub(super) use lockstep::{Fold, GRAM_FLOOR};
use moments::Moments;
pub(super) use scoring::Tested;
pub(super) use table::Table;
use team::Team;
pub(super) use training::{Scaling, Training, mean_and_spread};

use super::dense::in_whole_lines;
use super::memory::ensure_room;
use super::routes::Path;
use super::workers::{Workers, piece_of};
use super::{Algorithm, Estimator, Samples, ValidationPlan, routes};
use crate::Result;

/// The batches whose results are held at once.
const WAVE: usize = 64;

pub(super) struct Engine<'a> {
    pub table: Table<'a>,
    plan: &'a ValidationPlan,
    workers: Workers<'a>,
    /// The cheapest layout, and that of the data form, which ill-conditioned data falls back on.
    layouts: [Layout; 2],
    /// The index of the layout that `grams` and the table's copy serve.
    prepared: usize,
    grams: Option<Grams>,
}

impl<'a> Engine<'a> {
    /// Reads the data once, refusing any cell that is not finite. The engine is laid out for
    /// `passes` runs of estimators like `largest`.
    pub fn new(
        table: Table<'a>,
        plan: &'a ValidationPlan,
        largest: &Estimator,
        passes: usize,
        workers: Workers<'a>,
    ) -> Result<Self> {
        let products = routes::expected_products(largest, table.targets());
        // A final fit, which tests no row, reports on each channel, and sparse PLS selects them.
        let may_rotate =
            largest.algorithm != Algorithm::SparsePls && !plan.splits[0].test.is_empty();
        let cheapest = Layout::cheapest(&table, plan, products, passes as f64, may_rotate);
        let layouts = [cheapest, Layout::data_form(&table, plan, products)];
        Self::with_layouts(table, plan, layouts, workers)
    }

    fn with_layouts(
        table: Table<'a>,
        plan: &'a ValidationPlan,
        layouts: [Layout; 2],
        workers: Workers<'a>,
    ) -> Result<Self> {
        let mut engine = Self { table, plan, workers, layouts, prepared: 0, grams: None };
        if !engine.prepare(0)? {
            engine.table.mend_units()?;
            engine.prepare(0)?;
        }
        Ok(engine)
    }

    /// Tests the models of `counts` components on every fold, and folds the results, in order,
    /// into a fresh `start()`.
    pub fn cross_validate<T>(
        &mut self,
        estimator: Estimator,
        counts: RangeInclusive<usize>,
        keep_predictions: bool,
        start: impl Fn() -> T,
        collect: impl Fn(&mut T, Tested),
    ) -> Result<T> {
        self.in_a_precise_form(|engine| {
            let Layout { batches, form, flops, .. } = engine.layouts[engine.prepared];
            let test_batch = |batch: usize, workers: Workers| {
                let fit = |fold| routes::path(fold, estimator, counts.clone());
                if form == Form::Dual {
                    return engine.test_in_dual_form(
                        batch,
                        &estimator,
                        fit,
                        keep_predictions,
                        workers,
                    );
                }
                let paths = engine.fit_batch(batch, &estimator, fit, workers)?;
                let splits = &engine.plan.splits[engine.folds_of(batch)];
                scoring::test(&engine.table, splits, &paths, keep_predictions, workers)
            };
            let mut collected = start();
            for first in (0..batches).step_by(WAVE) {
                let wave = first..batches.min(first + WAVE);
                // With fewer batches than threads, the threads do better inside each.
                let flops = if wave.len() >= engine.workers.threads { flops } else { 0.0 };
                for tested in engine.workers.map(flops, wave, test_batch)?.into_iter().flatten() {
                    collect(&mut collected, tested);
                }
            }
            Ok(collected)
        })
    }

    /// Runs `fit` on the first fold.
    pub fn fit<F>(
        &mut self,
        estimator: &Estimator,
        fit: impl Fn(Fold) -> F + Sync,
    ) -> Result<F::Output>
    where
        F: Future<Output: Send> + Send,
    {
        self.in_a_precise_form(|engine| {
            Ok(engine.fit_batch(0, estimator, &fit, engine.workers)?.swap_remove(0))
        })
    }

    /// Every job starts in the cheapest form, so that no result depends on an earlier job.
    fn in_a_precise_form<T>(&mut self, job: impl Fn(&Self) -> Result<T>) -> Result<T> {
        if self.prepared != 0 {
            self.prepare(0)?;
        }
        match job(self) {
            Err(error) if error.status() == BELOW_GRAM_FLOOR => {
                self.prepare(1)?;
                job(self)
            }
            result => result,
        }
    }

    /// Makes what a layout needs in place of what the other did. False if X needs other units.
    fn prepare(&mut self, index: usize) -> Result<bool> {
        (self.prepared, self.grams, self.table.copy) = (index, None, None);
        let Layout { batches, form, .. } = self.layouts[index];
        // A copy is aligned and ready shifted, which repays it if several folds find it in cache.
        let copy_pays = matches!(self.table.x, Samples::F64(_))
            && self.table.rows() * self.table.channels() <= SHARED_CACHE
            && self.plan.n_folds() > 1;
        let magnitudes = match form {
            Form::Gram { groups } => return self.prepare_grams(batches, groups),
            _ if !self.table.is_readable_in_place() => self.table.scan(0, self.workers),
            Form::Data { body } => self.table.scan(if copy_pays { 0 } else { body }, self.workers),
            Form::Dual => self.table.scan(in_whole_lines(self.table.channels()), self.workers),
        };
        Ok(magnitudes?.are_ordinary())
    }

    fn prepare_grams(&mut self, batches: usize, groups: usize) -> Result<bool> {
        let teams: Vec<_> = (0..batches).flat_map(|batch| self.teams_of(batch)).collect();
        let runs = (0..groups).map(|group| piece_of(teams.len(), group, groups));
        let runs = runs.map(|run| teams[run.start].start..teams[run.end - 1].end).collect();
        let (grams, magnitudes) = Grams::new(&self.table, self.plan, runs, self.workers)?;
        self.grams = Some(grams);
        Ok(magnitudes.are_ordinary())
    }

    fn folds_of(&self, batch: usize) -> Range<usize> {
        piece_of(self.plan.n_folds(), batch, self.layouts[self.prepared].batches)
    }

    fn teams_of(&self, batch: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let (folds, team) = (self.folds_of(batch), self.layouts[self.prepared].team);
        folds.clone().step_by(team).map(move |first| first..folds.end.min(first + team))
    }

    fn fit_batch<F>(
        &self,
        batch: usize,
        estimator: &Estimator,
        fit: impl Fn(Fold) -> F + Sync,
        workers: Workers,
    ) -> Result<Vec<F::Output>>
    where
        F: Future<Output: Send> + Send,
    {
        let Layout { batches, flops, .. } = self.layouts[self.prepared];
        let teams =
            workers.map(flops / batches as f64, self.teams_of(batch), |folds, workers| {
                let (team, moments) = self.team(folds.clone(), estimator, workers)?;
                let splits = self.plan.splits[folds].iter().zip(moments);
                let trainings = splits.map(|(split, moments)| {
                    Training::new(&self.table, split, &moments, estimator.scale)
                });
                lockstep::run(&team, trainings.collect(), &fit, workers)
            })?;
        Ok(teams.into_iter().flatten().collect())
    }

    /// Here the folds share only their moments.
    fn test_in_dual_form<F: Future<Output = Path> + Send>(
        &self,
        batch: usize,
        estimator: &Estimator,
        fit: impl Fn(Fold) -> F + Sync,
        keep_predictions: bool,
        workers: Workers,
    ) -> Result<Vec<Tested>> {
        let (table, Layout { batches, flops, .. }) = (&self.table, self.layouts[self.prepared]);
        let (_, moments) = self.team(self.folds_of(batch), estimator, workers)?;
        let folds = self.plan.splits[self.folds_of(batch)].iter().zip(moments).collect();
        workers.map_in_rounds(flops / batches as f64, folds, |(split, moments), workers| {
            let training = Training::new(table, split, &moments, estimator.scale);
            dual::test(table, split, training, &fit, keep_predictions, workers)
        })
    }

    fn team(
        &self,
        folds: Range<usize>,
        estimator: &Estimator,
        workers: Workers,
    ) -> Result<(Team<'_, 'a>, Vec<Moments>)> {
        let (table, form) = (&self.table, self.layouts[self.prepared].form);
        let (count, targets) = (estimator.n_components, table.targets());
        let vectors =
            if form == Form::Dual { 0.0 } else { routes::stored_vectors(estimator, targets) };
        let vectors =
            (folds.len() * self.workers.threads) as f64 * (vectors + 4.0 * (targets + 4) as f64);
        let what = format_args!("n_components = {count} of {} columns", table.columns());
        ensure_room(vectors * table.x_width() as f64, what)?;
        let body = if let Form::Data { body } = form { body } else { 0 };
        let team = Team::new(table, self.plan, folds, self.grams.as_ref(), body, workers)?;
        let needs_y_cross = estimator.algorithm == Algorithm::PlsCanonical;
        let width = if needs_y_cross { table.columns() } else { table.x_width() };
        let moments = team.moments(width, workers)?;
        Ok((team, moments))
    }
}
