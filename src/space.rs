//! `n4m.model_selection.SearchSpace`.

use n4m_core::space::{Choices, MAX_CHOICES, Reference};
use n4m_core::{Domain, Status, Value};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyString, PyTuple, PyType};

use crate::convert::{argument, real, scalar, strict_int};
use crate::enums::CONSTRAINT_KIND;
use crate::errors::{OrRaise, describe, refusal, wrong_type};
use crate::handle::Handle;

argument!(int_step: i64 = strict_int("step"));
argument!(float_step: f64 = real("step"));

/// An ordered list of parameters, with the constraints between them.
///
/// Each `add_*` returns the space, so calls can be chained. Bounds are inclusive. Faults of the
/// whole, such as a repeated name or an unknown label, are raised by `Optimizer(...)`.
#[pyclass(frozen, weakref, module = "n4m.model_selection")]
pub(crate) struct SearchSpace {
    pub handle: Handle<n4m_core::SearchSpace>,
}

impl From<n4m_core::SearchSpace> for SearchSpace {
    fn from(space: n4m_core::SearchSpace) -> Self {
        Self { handle: Handle::new("SearchSpace", space) }
    }
}

impl SearchSpace {
    /// A copy of the space as it is now. Raises if it is closed.
    pub fn snapshot(&self, py: Python<'_>) -> PyResult<n4m_core::SearchSpace> {
        self.handle.with(py, |space| space.clone())
    }

    fn add<'py>(this: Bound<'py, Self>, name: &str, domain: Domain) -> PyResult<Bound<'py, Self>> {
        this.get().handle.with(this.py(), |space| space.add(name, domain).map(drop))?.or_raise()?;
        Ok(this)
    }
}

#[pymethods]
impl SearchSpace {
    #[new]
    fn new() -> Self {
        n4m_core::SearchSpace::new().into()
    }

    /// Adds the integers `low, low + step, ...` up to `high`. With `log`, small ones are likelier.
    #[pyo3(signature = (name, low, high, step=1, log=false))]
    fn add_int<'py>(
        this: Bound<'py, Self>,
        name: &str,
        low: &Bound<'py, PyAny>,
        high: &Bound<'py, PyAny>,
        #[pyo3(from_py_with = int_step)] step: i64,
        log: bool,
    ) -> PyResult<Bound<'py, Self>> {
        let (low, high) = (strict_int(low, "low")?, strict_int(high, "high")?);
        Self::add(this, name, Domain::Int { low, high, step, log })
    }

    /// Adds the floats from `low` to `high`: all of them, a grid with `step`, or on a `log` scale.
    #[pyo3(signature = (name, low, high, step=0.0, log=false))]
    fn add_float<'py>(
        this: Bound<'py, Self>,
        name: &str,
        low: &Bound<'py, PyAny>,
        high: &Bound<'py, PyAny>,
        #[pyo3(from_py_with = float_step)] step: f64,
        log: bool,
    ) -> PyResult<Bound<'py, Self>> {
        let (low, high) = (real(low, "low")?, real(high, "high")?);
        Self::add(this, name, Domain::Float { low, high, step, log })
    }

    /// Adds choices without an order: all strings, all numbers or all booleans.
    fn add_categorical<'py>(
        this: Bound<'py, Self>,
        name: &str,
        choices: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, Self>> {
        Self::add(this, name, Domain::Categorical(typed_choices(name, &bounded_items(choices)?)?))
    }

    /// Adds numbers whose given order tells samplers which are neighbours. They come back as floats.
    fn add_ordinal<'py>(
        this: Bound<'py, Self>,
        name: &str,
        values: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, Self>> {
        let to_float = |value: &Bound<'py, PyAny>| match value.is_instance_of::<PyString>() {
            true => value.py().get_type::<PyFloat>().call1((value,))?.extract(),
            false => real(value, "an ordinal value"),
        };
        let values = bounded_items(values)?.iter().map(to_float).collect::<PyResult<_>>()?;
        Self::add(this, name, Domain::Ordinal(values))
    }

    /// Adds `length` numbers in ascending order, whose elements are named `name#0`, `name#1`, ...
    #[pyo3(signature = (name, length, low, high, element_is_int=false))]
    fn add_sorted_tuple<'py>(
        this: Bound<'py, Self>,
        name: &str,
        length: &Bound<'py, PyAny>,
        low: &Bound<'py, PyAny>,
        high: &Bound<'py, PyAny>,
        element_is_int: bool,
    ) -> PyResult<Bound<'py, Self>> {
        let bound = |value, argument| match scalar(value, argument) {
            Ok(Some(Value::Int(value))) if element_is_int => exact_float(name, value),
            _ => real(value, argument),
        };
        let (low, high) = (bound(low, "low")?, bound(high, "high")?);
        let length = strict_int(length, "length")?;
        Self::add(this, name, Domain::SortedTuple { length, low, high, integer: element_is_int })
    }

    /// Adds a condition (child, then parent) or a hard constraint.
    ///
    /// `label_refs` gives a choice for each name of `param_refs`, or `None` for the axis itself.
    #[pyo3(signature = (kind, param_refs, label_refs=None))]
    fn add_constraint<'py>(
        this: Bound<'py, Self>,
        kind: &Bound<'py, PyAny>,
        param_refs: Vec<String>,
        label_refs: Option<Vec<Bound<'py, PyAny>>>,
    ) -> PyResult<Bound<'py, Self>> {
        let kind = CONSTRAINT_KIND.parse(kind, "kind")?;
        let labels = match label_refs {
            None => vec![String::new(); param_refs.len()],
            Some(labels) => labels.iter().map(label).collect::<PyResult<_>>()?,
        };
        let (names, given) = (param_refs.len(), labels.len());
        if given != names {
            let message =
                format!("label_refs must be as long as param_refs ({names}), got {given}");
            return Err(PyValueError::new_err(message));
        }
        let refs =
            param_refs.into_iter().zip(labels).map(|(axis, label)| Reference { axis, label });
        let add = |space: &mut n4m_core::SearchSpace| space.add_constraint(kind, refs).map(drop);
        this.get().handle.with(this.py(), add)?.or_raise()?;
        Ok(this)
    }

    /// The number of parameters. A tuple counts once.
    fn num_params(&self, py: Python<'_>) -> PyResult<usize> {
        self.handle.with(py, |space| space.axes().len())
    }

    /// Reads the ordered search-space JSON form.
    #[classmethod]
    fn from_json(_class: &Bound<'_, PyType>, text: &str) -> PyResult<Self> {
        n4m_core::SearchSpace::from_json(text).or_raise().map(Self::from)
    }

    /// Writes the ordered search-space JSON form, in its canonical spelling.
    fn to_json(&self, py: Python<'_>) -> PyResult<String> {
        self.handle.with(py, |space| space.to_json())?.or_raise()
    }

    /// `sha256:` and the digest of `to_json()`. It covers the order of axes and of choices.
    fn fingerprint(&self, py: Python<'_>) -> PyResult<String> {
        self.handle.with(py, |space| space.fingerprint())?.or_raise()
    }

    #[classmethod]
    fn _from_bytes(_class: &Bound<'_, PyType>, bytes: &[u8]) -> PyResult<Self> {
        n4m_core::SearchSpace::from_bytes(bytes).or_raise().map(Self::from)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (Vec<u8>,))> {
        let bytes = this.get().handle.with(this.py(), |space| space.to_bytes())?.or_raise()?;
        Ok((this.get_type().getattr("_from_bytes")?, (bytes,)))
    }

    /// Frees the space. Optimizers built from it go on. A second call does nothing.
    fn close(&self, py: Python<'_>) {
        self.handle.close(py);
    }

    fn __enter__(this: Bound<'_, Self>) -> PyResult<Bound<'_, Self>> {
        this.get().handle.check_open(this.py()).map(|()| this)
    }

    #[pyo3(signature = (*exception))]
    fn __exit__(&self, exception: &Bound<'_, PyTuple>) {
        self.close(exception.py());
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        self.handle.repr(py, |space| space.to_string())
    }
}

/// The items of an iterable. An endless one is cut where the core will refuse it.
fn bounded_items<'py>(iterable: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    iterable.try_iter()?.take(MAX_CHOICES + 1).collect()
}

fn typed_choices(name: &str, items: &[Bound<'_, PyAny>]) -> PyResult<Choices> {
    let mut choices = Choices::Str(Vec::new());
    for (index, item) in items.iter().enumerate() {
        match (&mut choices, scalar(item, "a choice")?) {
            (_, Some(Value::Int(first))) if index == 0 => choices = Choices::Int(vec![first]),
            (_, Some(Value::Float(first))) if index == 0 => choices = Choices::Float(vec![first]),
            (_, Some(Value::Bool(first))) if index == 0 => choices = Choices::Bool(vec![first]),
            (Choices::Str(all), Some(Value::Str(next))) => all.push(next.to_owned()),
            (Choices::Bool(all), Some(Value::Bool(next))) => all.push(next),
            (Choices::Int(all), Some(Value::Int(next))) => all.push(next),
            (Choices::Float(all), Some(Value::Float(next))) => all.push(next),
            (Choices::Float(all), Some(Value::Int(next))) => all.push(exact_float(name, next)?),
            (Choices::Int(all), Some(Value::Float(next))) => {
                let floats = all.iter().map(|&one| exact_float(name, one)).chain([Ok(next)]);
                choices = Choices::Float(floats.collect::<PyResult<_>>()?);
            }
            _ => {
                return Err(PyTypeError::new_err(format!(
                    "the choices of {name:?} must be all strings, all numbers or all booleans, \
                     but choice {index} is {}. Give each one a name, and look it up in a dict: \
                     options = {{\"none\": None, \"sqrt\": \"sqrt\"}}; \
                     space.add_categorical({name:?}, options)",
                    describe(item)
                )));
            }
        }
    }
    Ok(choices)
}

fn exact_float(name: &str, value: i64) -> PyResult<f64> {
    if value as f64 as i128 == i128::from(value) {
        return Ok(value as f64);
    }
    let message = format!("{name:?}: {value} lies beyond ±2^53, where a float cannot hold it");
    Err(refusal(Status::InvalidArgument, message))
}

fn label(choice: &Bound<'_, PyAny>) -> PyResult<String> {
    match scalar(choice, "a label")? {
        Some(value) => Ok(value.label()),
        None if choice.is_none() => Ok(String::new()),
        None => Err(wrong_type("a label", "a choice or None", choice)),
    }
}
