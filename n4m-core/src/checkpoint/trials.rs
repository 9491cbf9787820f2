//! The trials, with their parameters, reports and errors.

use super::{MAX_AGE, Reader, Writer, read_age};
use crate::error::{bail, ensure};
use crate::samplers::Point;
use crate::space::{CheckedAxis, CheckedSpace, ParameterKind};
use crate::study::{Entry, History, Report, TrialError, TrialStatus};
use crate::{Code, Optimizer, Result, Trial};

/// How far, relatively, `exp(ln(x))` can land from `x`. The reference does not clamp it.
const LOG_ROUNDING: f64 = 1e-12;

pub(super) fn write(out: &mut Writer, study: &Optimizer, elapsed: f64) {
    out.i64(study.history.len() as i64);
    out.i64(study.history.next_sequence());
    out.list(study.trials().zip(study.history.entries()), |out, (trial, entry)| {
        write_trial(out, trial, (elapsed - entry.asked_at).clamp(0.0, MAX_AGE));
    });
}

fn write_trial(out: &mut Writer, trial: Trial<'_>, age: f64) {
    out.i64(trial.id());
    out.list(trial.params(), |out, param| {
        let (index, label) =
            param.choice().map_or((-1, ""), |(index, label)| (index as i32, label));
        out.str(param.name());
        out.f64(param.as_float());
        out.i32(index);
        out.str(label);
        out.flag(param.is_active());
    });
    let error = trial.error();
    out.i32(trial.status().code());
    out.f64(trial.score().unwrap_or(0.0));
    out.flag(trial.score().is_some());
    out.f64(trial.duration());
    out.i32(trial.rung());
    out.flag(error.is_some());
    out.flag(trial.reports().last().is_some_and(|report| report.should_prune));
    out.i64(trial.ask_sequence());
    out.i64(trial.terminal_sequence().unwrap_or(-1));
    out.f64(age);
    out.list(trial.reports(), |out, report| {
        out.i32(report.step);
        out.f64(report.score);
        out.i64(report.sequence);
    });
    out.str(error.map_or("", TrialError::code));
    out.str(error.map_or("", TrialError::message));
    out.flag(error.is_some_and(TrialError::retryable));
}

/// Fills an empty history.
pub(super) fn read(
    input: &mut Reader<'_>,
    space: &CheckedSpace,
    history: &mut History,
    elapsed: f64,
) -> Result<()> {
    let (next_id, next_sequence, count) = (input.i64()?, input.i64()?, input.count()?);
    ensure!(next_id == count as i64, CorruptBuffer, "{count} trials precede the id {next_id}");
    let (mut point, mut stated_active) = (Point::new(space), Vec::new());
    for id in 0..next_id {
        ensure!(
            (input.i64()?, input.count()?) == (id, space.columns().len()),
            CorruptBuffer,
            "trial {id} has another id, or the wrong number of parameters"
        );
        stated_active.clear();
        for (column, value) in space.columns().iter().zip(&mut point.values) {
            *value = read_value(input, &column.name, &space.axes()[column.axis])?;
            stated_active.push(input.flag()?);
        }
        space.rules.activate(&point.values, &mut point.active);
        ensure!(
            stated_active == point.active && space.rules.allow(&point.values, &point.active),
            CorruptBuffer,
            "trial {id} breaks a condition or a hard constraint"
        );
        history.push(&point.values, &point.active, read_entry(input, id, elapsed)?);
    }
    check_events(history, next_sequence)?;
    history.resume(next_sequence);
    Ok(())
}

/// The stored value of one cell.
#[inline]
fn read_value(input: &mut Reader<'_>, name: &str, axis: &CheckedAxis) -> Result<f64> {
    let (named, value, index) = (input.str_is(name)?, input.f64()?, input.i32()?);
    let choice = usize::try_from(index).ok().and_then(|index| axis.domain().choice(index));
    let (stored, legal, label) = match choice {
        Some(choice) => {
            let stored = f64::from(index);
            (stored, value == choice.number().unwrap_or(stored), &*axis.labels()[index as usize])
        }
        None => {
            let stored = value.clamp(axis.scale.low, axis.scale.high);
            let slack =
                if axis.kind() == ParameterKind::LogFloat { LOG_ROUNDING * stored } else { 0.0 };
            let whole = !axis.domain().is_integer() || value.fract() == 0.0;
            let numeric = index == -1 && axis.labels().is_empty();
            (stored, numeric && whole && (value - stored).abs() <= slack, "")
        }
    };
    ensure!(
        input.str_is(label)? && named && legal,
        CorruptBuffer,
        "a trial has no legal value for {name:?}, but {value:?} with the choice index {index}"
    );
    Ok(stored)
}

fn read_entry(input: &mut Reader<'_>, id: i64, elapsed: f64) -> Result<Entry> {
    let status: TrialStatus = input.code()?;
    let (score, has_score, duration) = (input.f64()?, input.flag()?, input.f64()?);
    let (rung, has_error, by_policy) = (input.i32()?, input.flag()?, input.flag()?);
    let (ask_sequence, terminal_sequence, age) = (input.i64()?, input.i64()?, read_age(input)?);
    let mut reports = input.list(|input| {
        Ok(Report {
            step: input.i32()?,
            score: input.f64()?,
            sequence: input.i64()?,
            should_prune: false,
        })
    })?;
    let error = match (has_error, input.str()?, input.str()?, input.flag()?) {
        (true, code, message, retryable) => Some(TrialError::new(code, message, retryable)?.into()),
        (false, code, message, false) if code.is_empty() && message.is_empty() => None,
        _ => bail!(CorruptBuffer, "trial {id} has parts of an error, but no error"),
    };
    ensure!(
        has_score == (status == TrialStatus::Completed)
            && if has_score { score.is_finite() } else { score == 0.0 }
            && has_error == matches!(status, TrialStatus::Failed | TrialStatus::Cancelled)
            && (terminal_sequence < 0) == (status == TrialStatus::Running)
            && (!by_policy || (status == TrialStatus::Pruned && !reports.is_empty()))
            && (0.0..f64::INFINITY).contains(&duration),
        CorruptBuffer,
        "the fields of trial {id} do not fit its status, {status}"
    );
    ensure!(
        rung >= 0
            && reports.iter().all(|report| report.step >= 0 && report.score.is_finite())
            && reports.is_sorted_by(|earlier, later| earlier.step < later.step),
        CorruptBuffer,
        "the reports of trial {id} are out of order, or not finite"
    );
    if let Some(last) = reports.last_mut() {
        last.should_prune = by_policy;
    }
    let terminal_sequence = (terminal_sequence >= 0).then_some(terminal_sequence);
    Ok(Entry {
        status,
        score,
        reports,
        error,
        ask_sequence,
        terminal_sequence,
        asked_at: elapsed - age,
        duration,
    })
}

/// The events of each trial must rise, and all together must number 0, 1, ... once each.
fn check_events(history: &History, next_sequence: i64) -> Result<()> {
    let mut all = Vec::new();
    for (id, entry) in history.entries().iter().enumerate() {
        let first = all.len();
        all.push(entry.ask_sequence);
        all.extend(entry.reports.iter().map(|report| report.sequence));
        all.extend(entry.terminal_sequence);
        ensure!(
            all[first..].is_sorted(),
            CorruptBuffer,
            "the events of trial {id} are out of order"
        );
    }
    all.sort_unstable();
    ensure!(
        all.len() as i64 == next_sequence && all.into_iter().eq(0..next_sequence),
        CorruptBuffer,
        "the events are not numbered from 0 up to {next_sequence}"
    );
    Ok(())
}
