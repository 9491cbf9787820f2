//! Folds in step. A route is an `async fn` that reads as a single fit and awaits each product;
//! [`run`] polls a team's fits, answers all their requests in one pass, and polls again.

use std::future::poll_fn;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use super::training::Training;
use crate::calibration::dense::{Matrix, vector};
use crate::calibration::workers::Workers;
use crate::error::ensure;
use crate::{Result, Status};

/// The least variance along a direction, relative to that of its channels, which a Gram matrix
/// resolves well enough for scores good to 1e-9.
pub const GRAM_FLOOR: f64 = 1e-7;
/// How a fit that met that floor tells the engine to start over in the data form.
pub const BELOW_GRAM_FLOOR: Status = Status::ConvergenceFailed;

/// Where a team's products come from.
pub trait Products {
    /// Whether they go through a Gram matrix, and so lose a faint signal.
    fn squares_the_condition(&self) -> bool;

    /// Row `i` of the result is `Z'Z` of fold `folds[i]` times row `i` of `vectors`. Going
    /// `backward` on every other pass starts on the rows that are still in cache.
    fn multiply(
        &self,
        folds: &[usize],
        vectors: &Matrix,
        backward: bool,
        workers: Workers,
    ) -> Result<Matrix>;
}

/// One fold as a route sees it: its statistics, and products with its standardised `X'X`.
pub struct Fold {
    pub training: Training,
    mailbox: Mailbox,
}

#[derive(Clone, Default)]
struct Mailbox(Arc<Mutex<Letter>>);

#[derive(Default)]
struct Letter {
    vector: Vec<f64>,
    is_faint: bool,
}

impl Mailbox {
    fn open(&self) -> MutexGuard<'_, Letter> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What `X'X` makes of a direction `r`, whose score is `t = X r`.
pub struct Image {
    /// `X't`.
    pub vector: Vec<f64>,
    /// `t't`.
    pub energy: f64,
    /// What `t't` would be if the channels were uncorrelated.
    pub raw_energy: f64,
}

impl Image {
    /// Whether the channels nearly cancel in this score.
    pub fn is_faint(&self) -> bool {
        self.energy < GRAM_FLOOR * self.raw_energy
    }
}

impl Fold {
    pub async fn image(&self, direction: &[f64]) -> Image {
        let mut request = direction.to_vec();
        self.fold_in(&mut request);
        self.mailbox.open().vector = request;
        let mut answered = false;
        poll_fn(|_| {
            if std::mem::replace(&mut answered, true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;

        let mut letter = self.mailbox.open();
        let mut vector = std::mem::take(&mut letter.vector);
        self.fold_out(&mut vector);
        let energy = vector::dot(direction, &vector);
        let raw_energy = vector::weighted_squares(direction, &self.x.raw_squares);
        let image = Image { vector, energy, raw_energy };
        letter.is_faint |= image.is_faint();
        image
    }
}

impl Deref for Fold {
    type Target = Training;

    fn deref(&self) -> &Training {
        &self.training
    }
}

/// Runs `fit` on each fold of a team to its end.
pub fn run<F: Future<Output: Send> + Send>(
    team: &impl Products,
    trainings: Vec<Training>,
    fit: impl Fn(Fold) -> F,
    workers: Workers,
) -> Result<Vec<F::Output>> {
    let (width, targets) = (trainings[0].cross.width(), trainings[0].cross.len());
    let mailboxes: Vec<Mailbox> = trainings.iter().map(|_| Mailbox::default()).collect();
    let folds = trainings
        .into_iter()
        .zip(mailboxes.clone())
        .map(|(training, mailbox)| Fold { training, mailbox });
    let mut waiting: Vec<_> = folds.map(|fold| Box::pin(fit(fold))).enumerate().collect();
    let mut results: Vec<Option<F::Output>> = waiting.iter().map(|_| None).collect();
    let mut vectors = Matrix::with_capacity(waiting.len(), width);
    for step in 0.. {
        workers.check()?;
        // A step works on vectors alone, at a fraction of the kernels' speed.
        let flops = (waiting.len() * width) as f64
            * (400 + 16 * step + 64 * targets + 2 * targets * targets) as f64;
        let polled = workers.map(flops, &mut waiting, |(_, fit), _| {
            Ok(fit.as_mut().poll(&mut Context::from_waker(Waker::noop())))
        })?;
        for ((fold, _), poll) in waiting.iter().zip(polled) {
            let is_precise = !team.squares_the_condition() || !mailboxes[*fold].open().is_faint;
            ensure!(is_precise, ConvergenceFailed, "the signal is below a Gram matrix's noise");
            if let Poll::Ready(result) = poll {
                results[*fold] = Some(result);
            }
        }
        waiting.retain(|(fold, _)| results[*fold].is_none());
        if waiting.is_empty() {
            break;
        }
        let folds: Vec<usize> = waiting.iter().map(|(fold, _)| *fold).collect();
        vectors.truncate(0);
        folds.iter().for_each(|&fold| vectors.push(&mailboxes[fold].open().vector));
        for (&fold, product) in
            folds.iter().zip(team.multiply(&folds, &vectors, step % 2 == 1, workers)?.iter())
        {
            mailboxes[fold].open().vector.copy_from_slice(product);
        }
        workers.advance(folds.len());
    }
    Ok(results.into_iter().flatten().collect())
}
