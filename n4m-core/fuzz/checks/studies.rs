//! Small spaces to start from, and what every study must survive.

use n4m_core::space::{ConstraintKind, Reference};
use n4m_core::study::{TrialError, TrialStatus};
use n4m_core::{Code, Domain, Optimizer, Options, Outcome, Pruner, Sampler, SearchSpace, Trial};

/// Between them, they have every kind of axis, of choice and of constraint.
pub fn spaces() -> Vec<SearchSpace> {
    let (axis, on) = (Reference::axis, || Reference::choice("b", true));
    let tuple = |integer| Domain::SortedTuple { length: 2, low: 0.0, high: 9.0, integer };
    vec![
        space([("x", Domain::float(-1.0, 2.0)), ("k", Domain::int(1, 9))], []),
        space(
            [
                ("m", Domain::categorical(["p", "é"])),
                ("a", Domain::log_float(1e-3, 1.0)),
                ("n", Domain::log_int(1, 99)),
                ("o", Domain::Ordinal(vec![4.0, 0.5])),
                ("t", tuple(true)),
            ],
            [
                (ConstraintKind::ConditionIn, [axis("a"), Reference::choice("m", "p")]),
                (ConstraintKind::ConditionNotIn, [axis("t"), Reference::choice("o", 4.0)]),
            ],
        ),
        space(
            [
                ("b", Domain::categorical([true, false])),
                ("i", Domain::categorical([3, -7])),
                ("f", Domain::categorical([0.1, 2.0])),
                ("g", Domain::Float { low: 0.0, high: 1.0, step: 0.3, log: false }),
                ("u", tuple(false)),
            ],
            [
                (ConstraintKind::Exclude, [on(), Reference::choice("i", 3)]),
                (ConstraintKind::Requires, [on(), axis("g")]),
                (ConstraintKind::MutexGroup, [on(), Reference::choice("f", 2.0)]),
            ],
        ),
    ]
}

fn space<const A: usize, const C: usize>(
    axes: [(&str, Domain); A],
    constraints: [(ConstraintKind, [Reference; 2]); C],
) -> SearchSpace {
    let mut space = SearchSpace::new();
    for (name, domain) in axes {
        space.add(name, domain).unwrap();
    }
    for (kind, refs) in constraints {
        space.add_constraint(kind, refs).unwrap();
    }
    space
}

/// One of the pairs of a sampler and a pruner, with a short start-up.
pub fn options(number: usize) -> Options {
    let sampler = Sampler::members().cycle().nth(number % 45).unwrap();
    let pruner = Pruner::members().cycle().nth(number % 45).unwrap();
    let max_resource = if pruner == Pruner::Hyperband { 3 } else { 0 };
    Options { sampler, pruner, max_resource, n_startup_trials: 3, ..Options::default() }
}

/// Asks and tells, with trials that end in every way. Returns the values that were proposed.
pub fn run(optimizer: &mut Optimizer, trials: usize) -> Vec<u64> {
    let mut proposed = Vec::new();
    for _ in 0..trials {
        // A timeout, a warm start or a hard constraint may well refuse the ask.
        let Ok(trial) = optimizer.ask() else { continue };
        proposed.extend(trial.params().map(|param| param.as_float().to_bits()));
        let (id, score) = (trial.id(), score(trial));
        if id % 7 == 4 {
            let error = TrialError::new("NO", "!", true).unwrap();
            optimizer.tell_result(id, Outcome::Failed(error)).unwrap();
        } else if id % 2 == 0 || !optimizer.tell_intermediate(id, 0, score).unwrap() {
            optimizer.tell(id, score).unwrap();
        }
    }
    proposed
}

fn score(trial: Trial) -> f64 {
    trial.params().map(|param| param.as_float().abs().min(1e9)).sum()
}

/// The study must take asks and tells, and a checkpoint of it must go on just as it does.
pub fn go_on(mut optimizer: Optimizer) {
    // Two studies need not meet their timeout at the same ask.
    let has_timeout = optimizer.options().timeout_seconds > 0.0;
    let running = optimizer.trials().filter(|trial| trial.status() == TrialStatus::Running);
    for id in running.map(Trial::id).collect::<Vec<_>>() {
        optimizer.tell(id, 1.0).unwrap();
    }
    // One changed number can make a design so large, or a tuple so long, that asks take seconds.
    let Options { sampler, n_startup_trials, .. } = *optimizer.options();
    if sampler == Sampler::Lhs && n_startup_trials > 100_000 {
        return;
    }
    if optimizer.space().columns().len() > 100 {
        run(&mut optimizer, 1);
        return;
    }
    // Far enough for a model to be fitted, or for the next generation to be bred.
    let trials = optimizer.generation_size().unwrap_or(4);
    run(&mut optimizer, trials);

    let mut resumed = Optimizer::load(&optimizer.save().unwrap()).unwrap();
    assert!(resumed.configuration_matches(&optimizer));
    assert_eq!(resumed.trials().len(), optimizer.trials().len());
    assert!(run(&mut resumed, 2) == run(&mut optimizer, 2) || has_timeout);
}
