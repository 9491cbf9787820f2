//! The options of a study, in their fixed layout.

use std::mem::MaybeUninit;

use n4m_core::{Options, Result};

use super::{
    n4m_eval_mode_t, n4m_liar_kind_t, n4m_metric_t, n4m_opt_direction_t, n4m_pruner_kind_t,
    n4m_sampler_kind_t,
};
use crate::boundary::{c_enum, invalid, member, non_null};

/// The settings of a study. Call `n4m_optimizer_options_init` before setting any.
#[repr(C)]
pub struct n4m_optimizer_options_t {
    /// The size of the caller's struct. A larger one is read as far as this one goes.
    pub struct_size: u64,
    pub sampler: MaybeUninit<n4m_sampler_kind_t>,
    pub pruner: MaybeUninit<n4m_pruner_kind_t>,
    pub direction: MaybeUninit<n4m_opt_direction_t>,
    pub eval_mode: MaybeUninit<n4m_eval_mode_t>,
    pub metric: MaybeUninit<n4m_metric_t>,
    pub liar: MaybeUninit<n4m_liar_kind_t>,
    /// The trials before TPE and GP_EI use their models, the size of the LHS design, and the
    /// peers that the MEDIAN pruner needs.
    pub n_startup_trials: i32,
    pub seed: u64,
    /// The age of the study from which an ask gives `N4M_ERR_CANCELLED`; 0 for no limit.
    pub timeout_seconds: f64,
    /// The steps of a full trial. Required by HYPERBAND, and 0 otherwise.
    pub max_resource: i32,
    /// One trial in this many passes a rung of ASHA or HYPERBAND; 0 means 3.
    pub reduction_factor: i32,
    /// Must be zero.
    pub reserved: [u8; 56],
}

const SIZE: u64 = size_of::<n4m_optimizer_options_t>() as u64;

/// Reads and checks the options. Nothing past `struct_size` is touched.
pub(super) unsafe fn read(options: *const n4m_optimizer_options_t) -> Result<Options> {
    let options = non_null(options, "options")?;
    let size = unsafe { options.cast::<u64>().read() };
    if size < SIZE {
        return Err(invalid(format!(
            "struct_size must be at least {SIZE}, got {size}; call n4m_optimizer_options_init"
        )));
    }
    let given = unsafe { options.as_ref() };
    let options = unsafe {
        Options {
            sampler: member(given.sampler)?,
            pruner: member(given.pruner)?,
            direction: member(given.direction)?,
            eval_mode: member(given.eval_mode)?,
            metric: member(given.metric)?,
            liar: member(given.liar)?,
            n_startup_trials: given.n_startup_trials,
            seed: given.seed,
            timeout_seconds: given.timeout_seconds,
            max_resource: given.max_resource,
            reduction_factor: given.reduction_factor,
        }
    };
    match given.reserved.iter().enumerate().find(|&(_, &byte)| byte != 0) {
        Some((place, byte)) => Err(invalid(format!("reserved[{place}] must be 0, got {byte}"))),
        None => options.check().map(|()| options),
    }
}

/// Fills in the defaults: the RANDOM sampler, no pruner, RMSE, and 10 start-up trials. The
/// pointer is optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_optimizer_options_init(options: *mut n4m_optimizer_options_t) {
    if options.is_null() {
        return;
    }
    // Zeroed and then set field by field, so that the padding is zero too.
    let options = unsafe {
        options.write_bytes(0, 1);
        &mut *options
    };
    let defaults = Options::default();
    options.struct_size = SIZE;
    options.eval_mode = c_enum(defaults.eval_mode);
    options.n_startup_trials = defaults.n_startup_trials;
}
