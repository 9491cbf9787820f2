//! Building a search space.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use n4m_core::space::{CategoryType, Choices, Reference};
use n4m_core::{Domain, Error, Result, SearchSpace};

use super::{n4m_cat_type_t, n4m_constraint_kind_t};
use crate::base::n4m_status_t;
use crate::boundary::{
    answer, create, destroy, elements, exclusive, guard, invalid, member, non_null, optional_text,
    shared, text,
};

#[derive(Default)]
pub struct n4m_search_space_s {
    pub(super) space: SearchSpace,
    /// The first fault that the core's types cannot hold, with the number of constraints whose
    /// own faults come before it. The ABI reports it when the space is used.
    fault: Option<(Error, usize)>,
}

/// Ordered axes with their constraints. Each `add` refuses what is wrong with its own arguments
/// and then changes nothing; `n4m_optimizer_create` checks the whole. Bounds are inclusive.
pub type n4m_search_space_t = n4m_search_space_s;

impl n4m_search_space_s {
    /// Refuses a space that holds such a fault.
    pub(super) fn check_deferred(&self) -> Result<()> {
        let Some((fault, earlier)) = &self.fault else { return Ok(()) };
        let mut before = SearchSpace::new();
        for axis in self.space.axes() {
            before.add(&axis.name, axis.domain.clone())?;
        }
        for constraint in &self.space.constraints()[..*earlier] {
            before.add_constraint(constraint.kind, constraint.refs.clone())?;
        }
        // Such a fault is an invalid argument, so only another status is worth putting first.
        let outranking = before.check().err().filter(|error| error.status() != fault.status());
        Err(outranking.unwrap_or_else(|| fault.clone()))
    }
}

unsafe fn add(space: *mut n4m_search_space_t, name: *const c_char, domain: Domain) -> Result<()> {
    unsafe { exclusive(space, "space")?.space.add(text(name, "name")?, domain).map(drop) }
}

/// Makes an empty space. Release it with `n4m_search_space_destroy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_search_space_create(
    out: *mut *mut n4m_search_space_t,
) -> n4m_status_t {
    guard(|| unsafe { create(out, || Ok(n4m_search_space_s::default())) })
}

/// Releases a space. Optimizers keep their own copies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_search_space_destroy(space: *mut n4m_search_space_t) {
    unsafe { destroy(space) }
}

/// Appends the integers `low + k * step` up to `high`. A log axis needs `low > 0` and step 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_search_space_add_int(
    space: *mut n4m_search_space_t,
    name: *const c_char,
    low: i64,
    high: i64,
    step: i64,
    log: i32,
) -> n4m_status_t {
    guard(|| unsafe { add(space, name, Domain::Int { low, high, step, log: log != 0 }) })
}

/// Appends floats, on a grid unless `step` is 0. A log axis needs `low > 0` and step 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_search_space_add_float(
    space: *mut n4m_search_space_t,
    name: *const c_char,
    low: f64,
    high: f64,
    step: f64,
    log: i32,
) -> n4m_status_t {
    guard(|| unsafe { add(space, name, Domain::Float { low, high, step, log: log != 0 }) })
}

/// Appends `n` distinct choices without an order. `value_type` says what `values` points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_search_space_add_categorical(
    space: *mut n4m_search_space_t,
    name: *const c_char,
    value_type: MaybeUninit<n4m_cat_type_t>,
    values: *const c_void,
    n: i32,
) -> n4m_status_t {
    guard(|| unsafe {
        let (handle, _) = (exclusive(space, "space")?, non_null(values, "values")?);
        let name = text(name, "name")?;
        let mut stray_flag = None;
        let choices = match member(value_type)? {
            CategoryType::Int => Choices::Int(elements(values.cast(), n, "values")?.to_vec()),
            CategoryType::Float => Choices::Float(elements(values.cast(), n, "values")?.to_vec()),
            CategoryType::Str => elements(values.cast(), n, "values")?
                .iter()
                .map(|&choice| optional_text(choice, "a choice"))
                .collect::<Result<_>>()?,
            CategoryType::Bool => {
                let flags: &[i32] = elements(values.cast(), n, "values")?;
                stray_flag = flags.iter().find(|flag| !matches!(flag, 0 | 1));
                flags.iter().map(|&flag| flag != 0).collect()
            }
        };
        handle.space.add(name, Domain::Categorical(choices))?;
        if let Some(flag) = stray_flag {
            let fault = invalid(format!("{name:?}: a boolean choice must be 0 or 1, got {flag}"));
            handle.fault = Some((fault, 0));
        }
        Ok(())
    })
}

/// Appends `n` distinct numbers whose given order, sorted or not, says which are neighbours.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_search_space_add_ordinal(
    space: *mut n4m_search_space_t,
    name: *const c_char,
    values: *const f64,
    n: i32,
) -> n4m_status_t {
    guard(|| unsafe {
        let (handle, name) = (exclusive(space, "space")?, text(name, "name")?);
        handle.space.add(name, Domain::Ordinal(elements(values, n, "values")?.to_vec())).map(drop)
    })
}

/// Appends `length` numbers in ascending order, ties allowed, read as "name#0", "name#1" and so on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_search_space_add_sorted_tuple(
    space: *mut n4m_search_space_t,
    name: *const c_char,
    length: i32,
    low: f64,
    high: f64,
    element_is_int: i32,
) -> n4m_status_t {
    let domain = Domain::SortedTuple { length, low, high, integer: element_is_int != 0 };
    guard(|| unsafe { add(space, name, domain) })
}

/// Appends a constraint on `n` axes, each with the label of one of its choices or with none (a NULL
/// array, a NULL entry or ""). A condition names its child, already declared, and then its parent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_search_space_add_constraint(
    space: *mut n4m_search_space_t,
    kind: MaybeUninit<n4m_constraint_kind_t>,
    params: *const *const c_char,
    labels: *const *const c_char,
    n: i32,
) -> n4m_status_t {
    guard(|| unsafe {
        let (handle, params) = (exclusive(space, "space")?, elements(params, n, "params")?);
        let labels = elements(labels, n, "labels").unwrap_or_default();
        let reference = |(place, &name)| {
            let label = labels.get::<usize>(place).map(|&label| optional_text(label, "a label"));
            let label = label.transpose()?.unwrap_or_default();
            Ok(Reference::choice(optional_text(name, "a name")?, label))
        };
        let refs = params.iter().enumerate().map(reference).collect::<Result<Vec<_>>>()?;
        match member(kind) {
            Ok(kind) => handle.space.add_constraint(kind, refs).map(drop),
            Err(fault) if refs.is_empty() => Err(fault),
            Err(fault) => {
                handle.fault.get_or_insert((fault, handle.space.constraints().len()));
                Ok(())
            }
        }
    })
}

/// The number of axes. A tuple counts once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn n4m_search_space_num_params(
    space: *const n4m_search_space_t,
    out: *mut i32,
) -> n4m_status_t {
    guard(|| unsafe { answer(out, || Ok(shared(space, "space")?.space.axes().len() as i32)) })
}
