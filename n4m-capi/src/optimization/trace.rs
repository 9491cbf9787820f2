//! Trials as flat arrays: the keys of `n4m_optimizer_get_trials`.

use n4m_core::study::{Trace, TrialError};
use n4m_core::{Code, Trial};

use crate::base::n4m_method_result_t;

/// The scalar "trace_format_version" of a trace.
pub const N4M_TRIAL_TRACE_FORMAT_VERSION: i32 = 1;

pub(super) fn to_result(trace: &Trace) -> n4m_method_result_t {
    let mut result = n4m_method_result_t::default();
    result.scalars.insert("trace_format_version", N4M_TRIAL_TRACE_FORMAT_VERSION.into());
    add_trials(&mut result, trace);
    add_columns(&mut result, trace);
    add_cells(&mut result, trace);
    add_reports(&mut result, trace);
    add_errors(&mut result, trace);
    result
}

fn add_trials(result: &mut n4m_method_result_t, trace: &Trace) {
    let row = |read: fn(Trial) -> f64| one_row(trace.trials().map(read).collect());
    result.matrices.extend([
        ("trial_ids", row(|trial| trial.id() as f64)),
        ("trial_scores", row(|trial| trial.score().unwrap_or(f64::NAN))),
        ("trial_status", row(|trial| trial.status().code().into())),
        ("trial_rung", row(|trial| trial.rung().into())),
        ("trial_duration", row(|trial| trial.duration())),
    ]);
    let vector = |read: fn(Trial) -> i64| trace.trials().map(read).collect();
    result.int64s.extend([
        ("trial_ids_i64", vector(|trial| trial.id())),
        ("trial_ask_sequence", vector(|trial| trial.ask_sequence())),
        ("trial_terminal_sequence", vector(|trial| trial.terminal_sequence().unwrap_or(-1))),
    ]);
    let events =
        |trial: Trial| 1 + trial.reports().len() + usize::from(trial.terminal_sequence().is_some());
    result.scalars.extend([
        ("n_trials", trace.trials().len() as f64),
        ("n_events", trace.trials().map(events).sum::<usize>() as f64),
    ]);
}

fn add_columns(result: &mut n4m_method_result_t, trace: &Trace) {
    let (axes, columns) = (trace.space().axes(), trace.space().columns());
    let domains = || columns.iter().map(|column| axes[column.axis].domain());
    let types = domains().map(|domain| domain.category_type().map_or(-1, Code::code));
    result.scalars.insert("n_params", columns.len() as f64);
    result.ints.extend([
        ("trial_param_kind", domains().map(|domain| domain.kind().code()).collect()),
        ("trial_param_category_type", types.collect()),
        ("trial_param_integer", domains().map(|domain| domain.is_integer().into()).collect()),
    ]);
    let names: TextPool = columns.iter().map(|column| &*column.name).collect();
    names.add_to(result, "trial_param_name_utf8", "trial_param_name_offsets");
}

/// One pass, because there are as many cells as trials times columns.
fn add_cells(result: &mut n4m_method_result_t, trace: &Trace) {
    let shape = [trace.trials().len(), trace.space().columns().len()];
    let count = shape[0] * shape[1];
    let mut values = Vec::with_capacity(count);
    let mut indices = Vec::with_capacity(count);
    let mut active = Vec::with_capacity(count);
    let mut labels = TextPool::with_capacity(count);
    trace.trials().flat_map(Trial::params).for_each(|param| {
        let (index, label) =
            param.choice().map_or((-1, ""), |(index, label)| (index as i32, label));
        values.push(param.as_float());
        indices.push(index);
        active.push(param.is_active().into());
        labels.push(label);
    });
    result.matrices.insert("trial_param_values", (values, shape));
    result.ints.extend([("trial_param_category_index", indices), ("trial_param_active", active)]);
    labels.add_to(result, "trial_param_label_utf8", "trial_param_label_offsets");
}

fn add_reports(result: &mut n4m_method_result_t, trace: &Trace) {
    let reports = || trace.trials().flat_map(Trial::reports);
    let ends = trace.trials().scan(0, |end, trial| {
        *end += trial.reports().len() as i64;
        Some(*end)
    });
    let scores: Vec<_> = reports().map(|report| report.score).collect();
    result.scalars.insert("n_intermediates", scores.len() as f64);
    result.matrices.insert("trial_intermediate_scores", one_row(scores));
    result.int64s.extend([
        ("trial_intermediate_offsets", [0].into_iter().chain(ends).collect()),
        ("trial_intermediate_sequence", reports().map(|report| report.sequence).collect()),
    ]);
    result.ints.extend([
        ("trial_intermediate_steps", reports().map(|report| report.step).collect()),
        ("trial_intermediate_should_prune", reports().map(|one| one.should_prune.into()).collect()),
    ]);
}

fn add_errors(result: &mut n4m_method_result_t, trace: &Trace) {
    let errors = || trace.trials().map(Trial::error);
    let retryable = errors().map(|error| error.is_some_and(TrialError::retryable).into());
    result.ints.insert("trial_error_retryable", retryable.collect());
    let codes: TextPool = errors().map(|error| error.map_or("", TrialError::code)).collect();
    codes.add_to(result, "trial_error_code_utf8", "trial_error_code_offsets");
    let messages: TextPool = errors().map(|error| error.map_or("", TrialError::message)).collect();
    messages.add_to(result, "trial_error_message_utf8", "trial_error_message_offsets");
}

fn one_row(cells: Vec<f64>) -> (Vec<f64>, [usize; 2]) {
    let shape = [1, cells.len()];
    (cells, shape)
}

/// Texts laid end to end, one byte to an element, since a result has no type for bytes.
struct TextPool {
    bytes: Vec<i32>,
    offsets: Vec<i64>,
}

impl TextPool {
    fn with_capacity(texts: usize) -> Self {
        let mut offsets = Vec::with_capacity(texts + 1);
        offsets.push(0);
        Self { bytes: Vec::new(), offsets }
    }

    fn push(&mut self, text: &str) {
        self.bytes.extend(text.bytes().map(i32::from));
        self.offsets.push(self.bytes.len() as i64);
    }

    fn add_to(self, result: &mut n4m_method_result_t, bytes: &'static str, offsets: &'static str) {
        result.ints.insert(bytes, self.bytes);
        result.int64s.insert(offsets, self.offsets);
    }
}

impl<'a> FromIterator<&'a str> for TextPool {
    fn from_iter<I: IntoIterator<Item = &'a str>>(texts: I) -> Self {
        let texts = texts.into_iter();
        let mut pool = Self::with_capacity(texts.size_hint().0);
        texts.for_each(|text| pool.push(text));
        pool
    }
}
