use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use n4m_core::space::{ConstraintKind, Reference};
use n4m_core::study::{Liar, TrialStatus};
use n4m_core::{Domain, Optimizer, Options, SearchSpace, Status};

fn unit_space() -> SearchSpace {
    let mut space = SearchSpace::new();
    space.add("x", Domain::float(0.0, 1.0)).unwrap();
    space
}

/// Gives the optimizer a clock that advances one second each time it is read.
fn tick(optimizer: &mut Optimizer) {
    let seconds = AtomicU64::new(0);
    optimizer.set_clock(move || Duration::from_secs(seconds.fetch_add(1, Relaxed)));
}

#[test]
fn a_timeout_cuts_a_batch_short_and_then_refuses() {
    let options = Options { timeout_seconds: 100.9, ..Options::default() };
    let mut optimizer = Optimizer::new(&unit_space(), options).unwrap();
    tick(&mut optimizer);
    assert_eq!(optimizer.ask_batch(1000).unwrap(), Vec::from_iter(0..100));

    let refusal = optimizer.ask_batch(1).unwrap_err();
    assert_eq!((refusal.error.status(), refusal.trials.len()), (Status::Cancelled, 0));
    assert_eq!(optimizer.ask_batch(0), Ok(vec![]));
    assert!(optimizer.trials().all(|trial| trial.status() == TrialStatus::Running));
    optimizer.tell(0, 1.0).unwrap();
}

#[test]
fn the_ages_of_a_study_and_its_running_trials_survive_a_checkpoint() {
    let now = Arc::new(AtomicU64::new(0));
    let options = Options { timeout_seconds: 400.0, ..Options::default() };
    let mut optimizer = Optimizer::new(&unit_space(), options).unwrap();
    let clock = now.clone();
    optimizer.set_clock(move || Duration::from_secs(clock.load(Relaxed)));
    now.store(200, Relaxed);
    optimizer.ask().unwrap();
    now.store(500, Relaxed);

    let mut resumed = Optimizer::load(&optimizer.save().unwrap()).unwrap();
    assert_eq!(resumed.ask().unwrap_err().status(), Status::Cancelled);
    resumed.tell(0, 1.0).unwrap();
    assert!((299.9..360.0).contains(&resumed.trial(0).unwrap().duration()));
}

#[test]
fn a_failed_batch_hands_back_the_trials_that_it_made() {
    let mut space = unit_space();
    space.add("on", Domain::categorical([true, false])).unwrap();
    let refs = [Reference::choice("on", true), Reference::axis("x")];
    space.add_constraint(ConstraintKind::Exclude, refs).unwrap();
    let mut optimizer = Optimizer::new(&space, Options::default()).unwrap();
    optimizer.enqueue(&[("on", false.into())]).unwrap();
    optimizer.enqueue(&[("on", true.into())]).unwrap();

    let failure = optimizer.ask_batch(3).unwrap_err();
    assert_eq!((failure.error.status(), failure.trials), (Status::InvalidArgument, vec![0]));
    assert_eq!(optimizer.ask_batch(2), Ok(vec![1, 2]));
}

#[test]
fn what_only_rust_and_c_can_ask_for_is_refused() {
    let lying = Options { liar: Liar::Mean, ..Options::default() };
    assert_eq!(Optimizer::new(&unit_space(), lying).unwrap_err().status(), Status::NotImplemented);

    let mut optimizer = Optimizer::new(&unit_space(), Options::default()).unwrap();
    let repeated = optimizer.enqueue_indexed(&[("x", 0.5), ("x", 0.5)]);
    assert_eq!(repeated.unwrap_err().status(), Status::InvalidArgument);
    assert_eq!(optimizer.best().unwrap_err().status(), Status::NotFitted);
    assert_eq!(optimizer.trace(-1).unwrap_err().status(), Status::InvalidArgument);
}
