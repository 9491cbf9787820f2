//! The ask/tell loop, traces and checkpoints.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::sync::{Mutex, MutexGuard};
use std::{ptr, slice};

use n4m_core::space::CheckedAxis;
use n4m_core::study::{BatchError, TrialId};
use n4m_core::{Error, Optimizer, Outcome, Result, Status};

use super::{
    n4m_optimizer_options_t, n4m_search_space_t, n4m_trial_status_t, n4m_trial_t, options, trace,
};
use crate::base::{create_in, n4m_array_t, n4m_context_t, n4m_method_result_t, n4m_status_t};
use crate::boundary::{
    answer, create, destroy, elements, guard, invalid, lend, member, non_null, offer,
    optional_text, shared,
};

pub struct n4m_optimizer_s {
    state: Mutex<State>,
    /// The labels of the choices of each axis, as C reads them.
    pub(super) labels: Vec<Vec<CString>>,
}

/// A study. It owns its trials. Calls from several threads take turns.
pub type n4m_optimizer_t = n4m_optimizer_s;

pub(super) struct State {
    pub optimizer: Optimizer,
    #[expect(clippy::vec_box, reason = "a handle must keep its address as the list grows")]
    handles: Vec<Box<n4m_trial_t>>,
}

impl n4m_optimizer_s {
    fn new(optimizer: Optimizer) -> Self {
        let terminated = |label: &String| CString::new(&**label).unwrap_or_default();
        let labels = |axis: &CheckedAxis| axis.labels().iter().map(terminated).collect();
        Self {
            labels: optimizer.space().axes().iter().map(labels).collect(),
            state: Mutex::new(State { optimizer, handles: Vec::new() }),
        }
    }
}

impl State {
    /// The one handle of a trial that exists. `owner` is the optimizer that holds this state.
    fn handle(&mut self, owner: *const n4m_optimizer_t, id: TrialId) -> *mut n4m_trial_t {
        let missing = self.handles.len() as TrialId..=id;
        self.handles.extend(missing.map(|id| Box::new(n4m_trial_t { owner, id })));
        &raw mut *self.handles[id as usize]
    }
}

pub(super) unsafe fn lock<'a>(optimizer: *const n4m_optimizer_t) -> Result<MutexGuard<'a, State>> {
    let state = unsafe { shared(optimizer, "optimizer") }?.state.lock();
    state.map_err(|_| Error::new(Status::Internal, "an earlier call on this optimizer panicked"))
}

/// Starts a study on a copy of the space. Release it with `n4m_optimizer_destroy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_optimizer_create(
    ctx: *mut n4m_context_t,
    space: *const n4m_search_space_t,
    options: *const n4m_optimizer_options_t,
    out: *mut *mut n4m_optimizer_t,
) -> n4m_status_t {
    unsafe {
        create_in(ctx, out, |_| {
            let (space, options) = (shared(space, "space")?, options::read(options)?);
            space.check_deferred()?;
            Optimizer::new(&space.space, options).map(n4m_optimizer_s::new)
        })
    }
}

/// Releases a study, with its trials and their labels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_optimizer_destroy(optimizer: *mut n4m_optimizer_t) {
    unsafe { destroy(optimizer) }
}

/// Queues `n` values for a coming ask; the sampler fills in the other axes. A categorical or
/// ordinal axis takes the index of its choice.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_optimizer_enqueue(
    optimizer: *mut n4m_optimizer_t,
    names: *const *const c_char,
    values: *const f64,
    n: i32,
) -> n4m_status_t {
    guard(|| unsafe {
        let optimizer = &mut lock(optimizer)?.optimizer;
        non_null(values, "values")?;
        let (names, values) = (elements(names, n, "names")?, elements(values, n, "values")?);
        optimizer.check_queue()?;
        let mut params = Vec::with_capacity(names.len());
        for (&name, &value) in names.iter().zip(values) {
            params.push((optional_text(name, "a name")?, value));
        }
        optimizer.enqueue_indexed(&params)
    })
}

/// Proposes a trial, which the optimizer owns. Gives `N4M_ERR_CANCELLED` after the timeout, and
/// `N4M_ERR_INVALID_ARGUMENT` while the last generation is not told or if no draw is feasible.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_optimizer_ask(
    optimizer: *mut n4m_optimizer_t,
    out: *mut *mut n4m_trial_t,
) -> n4m_status_t {
    guard(|| unsafe {
        lend(out, || {
            let mut state = lock(optimizer)?;
            let id = state.optimizer.ask()?.id();
            Ok(state.handle(optimizer, id))
        })
    })
}

/// Asks up to `n` times. The end of a generation or the timeout cuts the batch short, which is an
/// error only before its first trial. Whatever the status, the first `*out_count` of the `n` slots
/// hold running trials and the others NULL. `out_trials` is optional when `n` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_optimizer_ask_batch(
    optimizer: *mut n4m_optimizer_t,
    n: i32,
    out_trials: *mut *mut n4m_trial_t,
    out_count: *mut i32,
) -> n4m_status_t {
    guard(|| unsafe {
        offer(out_count, 0);
        let wanted = n.max(0) as usize;
        if wanted > 0 {
            non_null(out_trials, "out_trials")?.write_bytes(0, wanted);
        }
        let (count, mut state) = (non_null(out_count, "out_count")?, lock(optimizer)?);
        if n < 0 {
            return Err(invalid(format!("n must not be negative, got {n}")));
        }
        let (ids, outcome) = match state.optimizer.ask_batch(wanted) {
            Ok(ids) => (ids, Ok(())),
            Err(BatchError { error, trials }) => (trials, Err(error)),
        };
        for (slot, &id) in ids.iter().enumerate() {
            out_trials.add(slot).write(state.handle(optimizer, id));
        }
        count.write(ids.len() as i32);
        outcome
    })
}

/// Completes a trial with a finite score.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_optimizer_tell(
    optimizer: *mut n4m_optimizer_t,
    id: i64,
    score: f64,
) -> n4m_status_t {
    guard(|| unsafe { lock(optimizer)?.optimizer.tell(id, score) })
}

/// Ends a trial. Repeating its outcome is harmless; changing it is refused. `score` counts only
/// for COMPLETED. FAILED and CANCELLED take an optional `error`: a plain message, or
/// "n4m.error.v1|CODE|0 or 1|message", whose digit says whether a retry might succeed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_optimizer_tell_result(
    optimizer: *mut n4m_optimizer_t,
    id: i64,
    status: MaybeUninit<n4m_trial_status_t>,
    score: f64,
    error: *const c_char,
) -> n4m_status_t {
    guard(|| unsafe {
        let optimizer = &mut lock(optimizer)?.optimizer;
        let outcome = Outcome::from_wire(member(status)?, score, optional_text(error, "error")?)?;
        optimizer.tell_result(id, outcome)
    })
}

/// Reports the score of a running trial at a step above its last one. The optional
/// `out_should_prune` becomes 1 if the pruner has ended the trial, and 0 in every other case.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_optimizer_tell_intermediate(
    optimizer: *mut n4m_optimizer_t,
    id: i64,
    step: i32,
    score: f64,
    out_should_prune: *mut i32,
) -> n4m_status_t {
    guard(|| unsafe {
        offer(out_should_prune, 0);
        let prune = lock(optimizer)?.optimizer.tell_intermediate(id, step, score)?;
        offer(out_should_prune, prune.into());
        Ok(())
    })
}

/// The completed trial with the best score, the first among equals, or `N4M_ERR_NOT_FITTED`.
/// `out_score` is optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_optimizer_best(
    optimizer: *const n4m_optimizer_t,
    out: *mut *mut n4m_trial_t,
    out_score: *mut f64,
) -> n4m_status_t {
    guard(|| unsafe {
        lend(out, || {
            let mut state = lock(optimizer)?;
            let best = state.optimizer.best()?;
            offer(out_score, best.score().unwrap_or(f64::NAN));
            let id = best.id();
            Ok(state.handle(optimizer, id))
        })
    })
}

/// Copies the trials from `since_id` on into a trace. Release it with `n4m_method_result_destroy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_optimizer_get_trials(
    optimizer: *const n4m_optimizer_t,
    since_id: i64,
    out: *mut *mut n4m_method_result_t,
) -> n4m_status_t {
    guard(|| unsafe {
        create(out, || {
            let trace = lock(optimizer)?.optimizer.trace(since_id)?;
            Ok(trace::to_result(&trace))
        })
    })
}

/// Writes the whole study as an N4MOPT checkpoint: the `8 * cols` bytes that `n4m_array_view`
/// describes. Release the array with `n4m_array_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_optimizer_save(
    optimizer: *const n4m_optimizer_t,
    out: *mut *mut n4m_array_t,
) -> n4m_status_t {
    guard(|| unsafe { create(out, || Ok(n4m_array_t::new(&lock(optimizer)?.optimizer.save()?))) })
}

/// Restores a study from a checkpoint. Release it with `n4m_optimizer_destroy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_optimizer_load(
    ctx: *mut n4m_context_t,
    bytes: *const u8,
    n_bytes: u64,
    out: *mut *mut n4m_optimizer_t,
) -> n4m_status_t {
    unsafe {
        create_in(ctx, out, |_| {
            non_null(bytes, "bytes")?;
            let most = n4m_core::checkpoint::MAX_BYTES;
            if n_bytes > most as u64 {
                let message = format!("a checkpoint has at most {most} bytes, got {n_bytes}");
                return Err(Error::new(Status::CorruptBuffer, message));
            }
            Optimizer::load(slice::from_raw_parts(bytes, n_bytes as usize))
                .map(n4m_optimizer_s::new)
        })
    }
}

/// Sets `*out_equal` to 1 if both studies have the same space and options, whatever their trials.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_optimizer_configuration_matches(
    a: *const n4m_optimizer_t,
    b: *const n4m_optimizer_t,
    out_equal: *mut i32,
) -> n4m_status_t {
    guard(|| unsafe {
        offer(out_equal, 0);
        answer(out_equal, || {
            // Locked in the order of their addresses, so that two such calls cannot deadlock.
            let first = &lock(a.min(b))?.optimizer;
            Ok((ptr::eq(a, b) || first.configuration_matches(&lock(a.max(b))?.optimizer)).into())
        })
    })
}
