//! The training rows of a few folds, and the one costly operation: each fold's `Z'Z` times that
//! fold's vector, in one pass.
//!
//! Rows that the whole team trains on may be summed in a Gram matrix. The others stay loose, each
//! marked with the folds that train on it. In the data form every row is loose.

use std::ops::Range;

use super::grams::{Grams, tested};
use super::layout::{BATCH, CORE_CACHE, SHARED_CACHE};
use super::lockstep::Products;
use super::moments::Moments;
use super::table::Table;
use crate::Result;
use crate::calibration::dense::{
    Ahead, Broad, Matrix, Rows, Shifted, add_products, add_products_fetching, dots, dots_fetching,
    sweeps,
};
use crate::calibration::samples::{either, row_of};
use crate::calibration::workers::{Workers, piece_of, slab_count};
use crate::calibration::{Samples, ValidationPlan};

/// One bit for each fold of a team.
type Members = u16;

/// The rows that pass through both halves of a product while they are in cache.
const STRIP: usize = 24;

pub struct Team<'a, 'data> {
    table: &'a Table<'data>,
    folds: usize,
    gram: Option<Matrix>,
    loose: Vec<usize>,
    trainers: Vec<Members>,
    /// The loose rows, where they are few and the table has no copy.
    gathered: Option<Matrix>,
    /// The leading columns that go through the kernels apart from the rest.
    body: usize,
}

impl<'a, 'data> Team<'a, 'data> {
    pub fn new(
        table: &'a Table<'data>,
        plan: &ValidationPlan,
        folds: Range<usize>,
        grams: Option<&Grams>,
        body: usize,
        workers: Workers,
    ) -> Result<Self> {
        let splits = &plan.splits[folds.clone()];
        let loose: Vec<usize> = match grams {
            None => (0..table.rows()).collect(),
            Some(_) if folds.len() == 1 => Vec::new(),
            Some(_) => tested(plan, folds.clone()),
        };
        let by_default = (0..splits.len())
            .filter(|&fold| splits[fold].train.is_none())
            .map(|fold| 1 << fold)
            .sum();
        let mut trainers: Vec<Members> = vec![by_default; loose.len()];
        for (fold, split) in splits.iter().enumerate().filter(|_| !loose.is_empty()) {
            for &row in split.train.as_ref().unwrap_or(&split.test) {
                let place =
                    if grams.is_some() { loose.partition_point(|&other| other < row) } else { row };
                trainers[place] ^= 1 << fold;
            }
        }
        let gathered = grams.map(|_| {
            let mut gathered = Matrix::unfilled(loose.len(), table.columns());
            if !loose.is_empty() {
                table.gather(&loose, &mut gathered);
            }
            gathered
        });
        let gram =
            grams.map(|grams| grams.outside(folds.clone(), table, plan, workers)).transpose()?;
        Ok(Self { table, folds: folds.len(), gram, loose, trainers, gathered, body })
    }

    fn has_gram(&self) -> bool {
        self.gram.is_some()
    }

    /// Each fold's sums over its training rows, with cross-products `width` columns wide.
    pub fn moments(&self, width: usize, workers: Workers) -> Result<Vec<Moments>> {
        let table = self.table;
        let shared = match &self.gram {
            Some(gram) => Moments::of_gram(table, gram, width),
            None => Moments::zeros(table, width),
        };
        let mut moments = vec![shared; self.folds];
        // Rows with the same trainers are summed once for them all.
        let mut order: Vec<usize> =
            (0..self.loose.len()).filter(|&place| self.trainers[place] != 0).collect();
        order.sort_by_key(|&place| self.trainers[place]);
        let longest = order.len().div_ceil(slab_count(order.len(), 256)).max(1);
        let classes = order.chunk_by(|&a, &b| self.trainers[a] == self.trainers[b]);
        let pieces: Vec<&[usize]> = classes.flat_map(|class| class.chunks(longest)).collect();
        for pieces in pieces.chunks(2 * BATCH) {
            let cells = pieces.iter().map(|piece| piece.len()).sum::<usize>() as f64 * width as f64;
            let sums = workers.map(
                cells * (16 + 2 * table.targets()) as f64,
                pieces,
                |piece, workers| {
                    let rows: Vec<usize> = piece.iter().map(|&place| self.loose[place]).collect();
                    let mut sum = Moments::zeros(table, width);
                    table.in_turn(&[&rows], table.tile_height(), workers, |_, tile, ahead| {
                        sum.add_rows(table, tile, ahead)
                    })?;
                    Ok((self.trainers[piece[0]], sum))
                },
            )?;
            for (fold, moments) in moments.iter_mut().enumerate() {
                sums.iter()
                    .filter(|(trainers, _)| trainers >> fold & 1 == 1)
                    .for_each(|(_, sum)| moments.add(sum));
            }
        }
        Ok(moments)
    }

    /// `Z'(mask ∘ (Z V))` over some strips of the loose rows.
    fn multiply_loose(
        &self,
        strips: &[Range<usize>],
        folds: &[usize],
        vectors: &Matrix,
        workers: Workers,
    ) -> Result<Matrix> {
        let table = self.table;
        let scores = Matrix::unfilled(STRIP, folds.len());
        let mut pass = Pass {
            folds,
            vectors,
            body: self.body,
            scores,
            sum: Matrix::zeros(folds.len(), vectors.width()),
        };
        let Some(copy) = self.gathered.as_ref().or(table.copy.as_ref()) else {
            return Ok(pass.sum);
        };
        let first_copied = if self.has_gram() { 0 } else { table.copied_from };
        let is_beyond_cache = !self.has_gram() && self.loose.len() * vectors.width() > SHARED_CACHE;
        for (index, places) in strips.iter().enumerate() {
            if index % 64 == 63 {
                workers.check()?;
            }
            let following = strips.get(index + 1).filter(|_| is_beyond_cache);
            let following = following.map_or(&[][..], |places| &self.loose[places.clone()]);
            let ahead = table.ahead(following).spread_over(2 * sweeps(folds.len()));
            let (copied, trainers) =
                (copy.view().rows(places.clone()), &self.trainers[places.clone()]);
            let rest = copied.columns(self.body - first_copied..vectors.width() - first_copied);
            if first_copied == 0 {
                pass.add(copied, rest, trainers, ahead);
                continue;
            }
            either!(&table.x, view => {
                let row = |offset: usize| row_of(view, (places.start + offset).min(places.end - 1));
                let rows: [_; STRIP] = std::array::from_fn(row);
                pass.add(Shifted { rows: &rows[..places.len()], shift: &table.shift }, rest, trainers, ahead);
            });
        }
        Ok(pass.sum)
    }
}

impl Products for Team<'_, '_> {
    fn squares_the_condition(&self) -> bool {
        self.has_gram()
    }

    fn multiply(
        &self,
        folds: &[usize],
        vectors: &Matrix,
        backward: bool,
        workers: Workers,
    ) -> Result<Matrix> {
        let (rows, width) = (self.loose.len(), vectors.width());
        // Wide rows are worth sharing out even when they are few.
        let least = if rows * width > CORE_CACHE { 240.min(rows / 2) } else { 160 };
        let slabs = slab_count(rows, least.max(STRIP));
        // Threads take slabs from the two ends, so each half is reversed by itself.
        let flip = if backward { (slabs / 2).saturating_sub(1) } else { 0 };
        let flops = (rows * width) as f64 * (4 * folds.len() + 6) as f64;
        let mut parts = workers.map(flops, 0..slabs, |turn, workers| {
            let slab = piece_of(rows.div_ceil(4), turn ^ flip, slabs);
            let places = 4 * slab.start..rows.min(4 * slab.end);
            let mut strips: Vec<_> = places
                .clone()
                .step_by(STRIP)
                .map(|first| first..places.end.min(first + STRIP))
                .collect();
            if backward != (slabs > 1 && turn >= slabs / 2) {
                strips.reverse();
            }
            self.multiply_loose(&strips, folds, vectors, workers)
        })?;
        let mut sum = parts.swap_remove(0);
        parts.iter().for_each(|part| sum.add(part.view()));
        if let Some(gram) = &self.gram {
            let size = self.table.channels() + 1;
            let mut products = Matrix::zeros(size, folds.len());
            dots(gram.view().rows(0..size), vectors.view(), products.view_mut());
            for (fold, sum) in sum.iter_mut().enumerate() {
                sum.iter_mut()
                    .zip(products.iter())
                    .for_each(|(sum, products)| *sum += products[fold]);
            }
        }
        Ok(sum)
    }
}

/// A product under way.
struct Pass<'a> {
    folds: &'a [usize],
    vectors: &'a Matrix,
    body: usize,
    scores: Matrix,
    sum: Matrix,
}

impl Pass<'_> {
    /// Adds the share of a strip of rows, given as its first `body` columns and the rest.
    fn add<'a>(
        &mut self,
        body: impl Broad<'a>,
        rest: Rows,
        trainers: &[Members],
        mut ahead: Ahead,
    ) {
        let vectors = self.vectors.view();
        self.scores.view_mut().cells.fill(0.0);
        dots_fetching(body, vectors.columns(0..self.body), self.scores.view_mut(), &mut ahead);
        dots(rest, vectors.columns(self.body..self.vectors.width()), self.scores.view_mut());
        for (scores, trainers) in self.scores.iter_mut().zip(trainers) {
            for (score, fold) in scores.iter_mut().zip(self.folds) {
                // Multiplying by zero would not clear an infinite score.
                *score = f64::from_bits(score.to_bits() * u64::from(trainers >> fold & 1));
            }
        }
        let scores = self.scores.view().columns(0..self.folds.len());
        add_products_fetching(scores, body, self.body, self.sum.view_mut(), &mut ahead);
        add_products(scores, rest, self.sum.view_mut().at(0, self.body));
    }
}
