//! The Rust runner of tapes. `README.md` describes their format. It reads no file and no clock, so
//! it also runs in WebAssembly.

use n4m_core::space::{ConstraintKind, Reference};
use n4m_core::study::TrialError;
use n4m_core::{Code, Domain, Optimizer, Options, Outcome, Result, SearchSpace, Value};
use serde_json::{Value as Json, json};

/// Replays a tape, through a checkpoint after every `reload_every` events (0 for never), and
/// returns the checkpoint of its end.
///
/// # Panics
/// At the first result that differs from the recorded one in any bit.
pub fn replay(tape: &Json, reload_every: usize) -> Vec<u8> {
    let mut optimizer = start(tape).unwrap();
    for (count, event) in (1usize..).zip(list(&tape["events"])) {
        check_event(&mut optimizer, event);
        if count.is_multiple_of(reload_every) {
            optimizer = Optimizer::load(&optimizer.save().unwrap()).unwrap();
        }
    }
    let checkpoint = optimizer.save().unwrap();
    if let Some(last) = tape.get("final") {
        let statuses: String =
            optimizer.trials().map(|trial| trial.status().code().to_string()).collect();
        let word = |offset: usize| u64::from_le_bytes(*checkpoint[offset..].first_chunk().unwrap());
        let rng_offset = 48 + word(40) as usize + 16 + 52 + 4;
        assert_eq!(statuses, last["statuses"]);
        assert_eq!(word(rng_offset + 24), last["next_sequence"]);
        assert_eq!(format!("{:016x}", word(rng_offset)), last["rng_state"]);
    }
    checkpoint
}

fn start(tape: &Json) -> Result<Optimizer> {
    match tape.get("checkpoint") {
        Some(bytes) => Optimizer::load(&Vec::from_iter(list(bytes).map(|byte| int(byte) as u8))),
        None => Optimizer::new(&space(&tape["space"])?, options(&tape["options"])),
    }
}

/// Carries out one event, and panics unless it has the recorded result.
fn check_event(optimizer: &mut Optimizer, event: &Json) {
    let result =
        perform(optimizer, event).unwrap_or_else(|error| json!({"fails": error.status().name()}));
    assert_eq!(result["fails"], event["fails"], "at {event}");
    for (key, value) in result.as_object().unwrap() {
        // As text, so that 1 differs from 1.0, and 0.0 from -0.0.
        assert_eq!(value.to_string(), event[key].to_string(), "at {event}");
    }
}

fn perform(optimizer: &mut Optimizer, event: &Json) -> Result<Json> {
    match text(&event["op"]) {
        "ask" => {
            let trial = optimizer.ask()?;
            let values = trial.params().map(|param| match param.value() {
                Value::Int(value) => json!(value),
                Value::Float(value) => json!(value),
                Value::Str(value) => json!(value),
                Value::Bool(value) => json!(value),
            });
            let active: String =
                trial.params().map(|param| if param.is_active() { '1' } else { '0' }).collect();
            Ok(json!({"id": trial.id(), "values": Vec::from_iter(values), "active": active}))
        }
        "report" => {
            let (id, step) = (int(&event["id"]), int(&event["step"]) as i32);
            Ok(json!({"prune": optimizer.tell_intermediate(id, step, float(&event["score"]))?}))
        }
        "enqueue" => {
            let params = event["params"].as_object().unwrap();
            let params: Vec<_> =
                params.iter().map(|(name, value)| (&**name, float(value))).collect();
            optimizer.enqueue_indexed(&params).map(|()| json!({}))
        }
        _ => {
            let error = match &event["error"] {
                Json::Null => String::new(),
                error => {
                    let retryable = error["retryable"] == true;
                    TrialError::new(text(&error["code"]), text(&error["message"]), retryable)?
                        .to_wire()
                }
            };
            let score = event["score"].as_f64().unwrap_or(0.0);
            let outcome = Outcome::from_wire(member(&event["status"]), score, &error)?;
            optimizer.tell_result(int(&event["id"]), outcome).map(|()| json!({}))
        }
    }
}

fn space(form: &Json) -> Result<SearchSpace> {
    let mut space = SearchSpace::new();
    for axis in list(&form["params"]) {
        space.add(text(&axis["name"]), domain(axis))?;
    }
    for constraint in list(&form["constraints"]) {
        let refs =
            list(&constraint["refs"]).map(|pair| Reference::choice(text(&pair[0]), text(&pair[1])));
        space.add_constraint(member::<ConstraintKind>(&constraint["kind"]), refs)?;
    }
    Ok(space)
}

fn domain(axis: &Json) -> Domain {
    let (kind, low, high, step) = (text(&axis["kind"]), &axis["low"], &axis["high"], &axis["step"]);
    let (log, choices) = (kind.starts_with("log"), || list(&axis["choices"]));
    match (kind, axis["type"].as_str()) {
        ("int" | "log_int", _) => {
            Domain::Int { low: int(low), high: int(high), step: int(step), log }
        }
        ("float" | "log_float", _) => {
            Domain::Float { low: float(low), high: float(high), step: float(step), log }
        }
        ("ordinal", _) => Domain::Ordinal(choices().map(float).collect()),
        ("categorical", Some("str")) => Domain::categorical(choices().map(text)),
        ("categorical", Some("int")) => Domain::categorical(choices().map(int)),
        ("categorical", Some("float")) => Domain::categorical(choices().map(float)),
        ("categorical", _) => Domain::categorical(choices().map(|choice| choice == true)),
        _ => Domain::SortedTuple {
            length: int(&axis["length"]) as i32,
            low: float(low),
            high: float(high),
            integer: axis["integer"] == true,
        },
    }
}

fn options(form: &Json) -> Options {
    Options {
        sampler: member(&form["sampler"]),
        pruner: member(&form["pruner"]),
        direction: member(&form["direction"]),
        metric: member(&form["metric"]),
        n_startup_trials: int(&form["n_startup_trials"]) as i32,
        seed: form["seed"].as_u64().unwrap(),
        max_resource: int(&form["max_resource"]) as i32,
        reduction_factor: int(&form["reduction_factor"]) as i32,
        ..Options::default()
    }
}

fn member<T: Code>(name: &Json) -> T {
    T::from_name(text(name)).unwrap()
}

fn list(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().unwrap().iter()
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap()
}

fn int(json: &Json) -> i64 {
    json.as_i64().unwrap()
}

fn float(json: &Json) -> f64 {
    json.as_f64().unwrap()
}
