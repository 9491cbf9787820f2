//! The keywords that configure a study.

use n4m_core::{Code, Options};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::context::Context;
use crate::convert::{real, seed, strict_int};
use crate::enums::{DIRECTION, EVAL_MODE, METRIC, PRUNER, SAMPLER};
use crate::errors::wrong_type;

/// What `Optimizer(...)` takes by keyword.
pub(crate) struct Keywords<'py> {
    pub options: Options,
    pub context: Option<Bound<'py, Context>>,
}

impl<'py> Keywords<'py> {
    /// Reads the `**keywords` of `function`.
    pub fn parse(function: &str, keywords: Option<&Bound<'py, PyDict>>) -> PyResult<Self> {
        let (mut options, mut context) = (Options::default(), None);
        let Some(keywords) = keywords else { return Ok(Self { options, context }) };
        // An unknown sampler outranks every other fault.
        if let Some(sampler) = keywords.get_item(intern!(keywords.py(), "sampler"))? {
            options.sampler = SAMPLER.parse(&sampler, "sampler")?;
        }
        for (name, value) in keywords {
            let name = name.cast::<PyString>()?.to_str()?;
            match name {
                "sampler" => {}
                "pruner" => options.pruner = PRUNER.parse(&value, name)?,
                "direction" => options.direction = DIRECTION.parse(&value, name)?,
                "metric" => options.metric = METRIC.parse(&value, name)?,
                "eval_mode" => options.eval_mode = EVAL_MODE.parse(&value, name)?,
                "n_startup_trials" => options.n_startup_trials = strict_int(&value, name)?,
                "seed" => options.seed = seed(&value)?,
                "timeout_seconds" => options.timeout_seconds = real(&value, name)?,
                "max_resource" => options.max_resource = strict_int(&value, name)?,
                "reduction_factor" => options.reduction_factor = strict_int(&value, name)?,
                "context" if value.is_none() => {}
                "context" => {
                    let cast = value.cast().map_err(|_| wrong_type(name, "a Context", &value));
                    context = Some(cast?.clone());
                }
                _ => {
                    let message =
                        format!("{function}() got an unexpected keyword argument '{name}'");
                    return Err(PyTypeError::new_err(message));
                }
            }
        }
        Ok(Self { options, context })
    }
}

/// The keywords that [`Keywords::parse`] reads as these options.
pub(crate) fn keywords_of<'py>(py: Python<'py>, options: &Options) -> PyResult<Bound<'py, PyDict>> {
    let keywords = PyDict::new(py);
    keywords.set_item("sampler", SAMPLER.member(py, options.sampler.code())?)?;
    keywords.set_item("pruner", PRUNER.member(py, options.pruner.code())?)?;
    keywords.set_item("direction", DIRECTION.member(py, options.direction.code())?)?;
    keywords.set_item("metric", METRIC.member(py, options.metric.code())?)?;
    keywords.set_item("eval_mode", EVAL_MODE.member(py, options.eval_mode.code())?)?;
    keywords.set_item("n_startup_trials", options.n_startup_trials)?;
    keywords.set_item("seed", options.seed)?;
    keywords.set_item("timeout_seconds", options.timeout_seconds)?;
    keywords.set_item("max_resource", options.max_resource)?;
    keywords.set_item("reduction_factor", options.reduction_factor)?;
    Ok(keywords)
}
