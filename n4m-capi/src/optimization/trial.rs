//! Reading a trial.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use n4m_core::study::TrialId;
use n4m_core::{Result, Trial};

use super::optimizer::lock;
use super::{n4m_optimizer_t, n4m_trial_status_t};
use crate::base::n4m_status_t;
use crate::boundary::{answer, c_enum, guard, offer, shared, text};

pub struct n4m_trial_s {
    pub(super) owner: *const n4m_optimizer_t,
    pub(super) id: TrialId,
}

/// A proposed configuration and what became of it. Its address and its labels are valid until its
/// optimizer is destroyed. A parameter that is inactive still has a legal value.
pub type n4m_trial_t = n4m_trial_s;

/// Stores what `getter` reads from the trial as it stands now.
unsafe fn get<T>(
    trial: *const n4m_trial_t,
    out: *mut T,
    getter: impl FnOnce(Trial) -> Result<T>,
) -> n4m_status_t {
    guard(|| unsafe {
        let trial = shared(trial, "trial")?;
        answer(out, || getter(lock(trial.owner)?.optimizer.trial(trial.id)?))
    })
}

/// The id by which the trial is told. Ids count from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_trial_get_id(
    trial: *const n4m_trial_t,
    out: *mut i64,
) -> n4m_status_t {
    guard(|| unsafe { answer(out, || Ok(shared(trial, "trial")?.id)) })
}

/// The step of the latest intermediate report, or 0 without one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_trial_get_rung(
    trial: *const n4m_trial_t,
    out: *mut i32,
) -> n4m_status_t {
    unsafe { get(trial, out, |trial| Ok(trial.rung())) }
}

/// Where the trial stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_trial_get_status(
    trial: *const n4m_trial_t,
    out: *mut MaybeUninit<n4m_trial_status_t>,
) -> n4m_status_t {
    unsafe { get(trial, out, |trial| Ok(c_enum(trial.status()))) }
}

/// The seconds from the ask to the end, or 0 while the trial runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_trial_get_duration(
    trial: *const n4m_trial_t,
    out: *mut f64,
) -> n4m_status_t {
    unsafe { get(trial, out, |trial| Ok(trial.duration())) }
}

/// The value of any parameter as a number. A string gives its index, and a boolean 0 or 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_trial_get_float(
    trial: *const n4m_trial_t,
    name: *const c_char,
    out: *mut f64,
) -> n4m_status_t {
    unsafe { get(trial, out, |trial| Ok(trial.param(text(name, "name")?)?.as_float())) }
}

/// What `n4m_trial_get_float` gives, rounded with halves away from zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_trial_get_int(
    trial: *const n4m_trial_t,
    name: *const c_char,
    out: *mut i64,
) -> n4m_status_t {
    unsafe { get(trial, out, |trial| trial.param(text(name, "name")?)?.as_int()) }
}

/// Sets `*out` to 1 if the conditions of the parameter are met, and else to 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_trial_is_active(
    trial: *const n4m_trial_t,
    name: *const c_char,
    out: *mut i32,
) -> n4m_status_t {
    unsafe { get(trial, out, |trial| Ok(trial.param(text(name, "name")?)?.is_active().into())) }
}

/// The index and the label of the choice, or -1 and "" on an axis without choices. Both outputs
/// are optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_trial_get_category(
    trial: *const n4m_trial_t,
    name: *const c_char,
    out_index: *mut i32,
    out_label: *mut *const c_char,
) -> n4m_status_t {
    guard(|| unsafe {
        let (trial, name) = (shared(trial, "trial")?, text(name, "name")?);
        let optimizer = &lock(trial.owner)?.optimizer;
        let (index, label) = match optimizer.trial(trial.id)?.param(name)?.choice() {
            Some((index, _)) => {
                let labels = &shared(trial.owner, "optimizer")?.labels;
                (index as i32, labels[optimizer.space().axis_named(name)?][index].as_c_str())
            }
            None => (-1, c""),
        };
        offer(out_index, index);
        offer(out_label, label.as_ptr());
        Ok(())
    })
}
