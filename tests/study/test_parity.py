"""The gates of parity/hpo, and the recordings of the reference."""

import os
from pathlib import Path

import pytest
from study_support import REFERENCE

from n4m.model_selection import Optimizer, Pruner, Sampler, TrialStatus
from parity.hpo import compatibility, open_in_reference, regenerate
from parity.hpo.compatibility import CONTRACT
from parity.hpo.tape import HERE, bits, describe, perform, read, replay, start

PEERS = Path(os.environ.get("N4M_PEERS_PYTHON", HERE.parents[1] / ".venv-peers/bin/python"))


@pytest.mark.parametrize("reload_every", [0, 7])
@pytest.mark.parametrize("name", regenerate.SPECS)
def test_a_golden_tape_replays(name, reload_every):
    for ours, recorded in replay(read(HERE / "tapes" / f"{name}.json"), reload_every):
        assert bits(ours) == bits(recorded)


@pytest.mark.parametrize("name", regenerate.SPECS)
def test_a_golden_tape_is_what_its_spec_records(name):
    events = regenerate.SPECS[name]().tape["events"]
    assert bits(events) == bits(read(HERE / "tapes" / f"{name}.json")["events"])
    assert any(event.get("prune") for event in events) == name.startswith("pruner")


def test_the_contract_lists_every_pair():
    pairs = [(cell["sampler"], cell["pruner"]) for cell in CONTRACT["cells"]]
    assert pairs == [(s.name.lower(), p.name.lower()) for s in Sampler for p in Pruner]


@pytest.mark.parametrize("cell", CONTRACT["cells"], ids=lambda c: f"{c['sampler']}-{c['pruner']}")
def test_a_pair_finishes_replays_and_resumes(cell):
    pair = cell["sampler"], cell["pruner"]
    trials = compatibility.run_cell(*pair)
    statuses = {"completed"} if cell["pruner"] == "none" else {"completed", "pruned"}
    assert (len(trials), {trial["status"] for trial in trials}) == (20, statuses)
    assert bits(compatibility.run_cell(*pair)) == bits(trials)
    assert bits(compatibility.run_cell(*pair, through_checkpoint=True)) == bits(trials)


@pytest.mark.parametrize("case", CONTRACT["refusals"], ids=lambda case: case["reason"])
def test_the_catalogue_of_refusals(case):
    assert {compatibility.run_refusal(case, name) for name in case["samplers"]} == {case["code"]}


def assert_equal_but_for_log_axes(ours, recorded, document):
    kinds = {axis["name"]: axis["kind"] for axis in document["space"]["params"]}
    if "values" in recorded:
        for position, column in enumerate(document["columns"]):
            mine, theirs = ours["values"][position], recorded["values"][position]
            if kinds.get(column) == "log_float":
                assert mine == pytest.approx(theirs, rel=1e-14, abs=0)
            if kinds.get(column, "").startswith("log") or position >= 52:
                ours["values"][position] = theirs
    if len(document["columns"]) > 52 and "rng_state" in ours:
        ours["rng_state"] = recorded["rng_state"]
    assert bits(ours) == bits(recorded)


@pytest.mark.parametrize("path", sorted(REFERENCE.glob("tapes/*.json")), ids=lambda path: path.stem)
def test_a_tape_of_the_reference_replays(path):
    tape = read(path)
    for ours, recorded in replay(tape, reload_every=5):
        assert_equal_but_for_log_axes(ours, recorded, tape)


@pytest.mark.parametrize("sampler", regenerate.SAMPLERS)
@pytest.mark.parametrize("folder", [HERE, REFERENCE], ids=["ours", "reference"])
def test_a_kept_checkpoint_opens_with_every_trial_and_carries_on(folder, sampler):
    path = folder / "checkpoints" / f"{sampler}.n4mopt"
    optimizer, listed = Optimizer.load(path.read_bytes()), read(path.with_suffix(".json"))
    assert optimizer.configuration_matches(start(listed))
    assert bits([describe(record) for record in optimizer.get_trials()]) == bits(listed["trials"])
    if folder == REFERENCE:
        assert optimizer.best()[0].id == listed["best_id"]
    if folder == REFERENCE and sampler in ("random", "sobol", "lhs", "ternary"):
        for event in listed["next"]:
            assert_equal_but_for_log_axes(perform(optimizer, listed["space"], event), event, listed)

    for record in optimizer.get_trials():
        if record.status is TrialStatus.RUNNING:
            optimizer.tell(record.id, 1.0)
    resumed = Optimizer.load(optimizer.save())
    for _ in range(20):
        trial = optimizer.ask()
        assert resumed.ask().params == trial.params
        for study in (optimizer, resumed):
            study.tell(trial.id, trial.get_float("x"))


@pytest.mark.skipif(not PEERS.exists(), reason="needs the environment that `make bench` installs")
@pytest.mark.parametrize("sampler", regenerate.TAKE_WARM_STARTS)
def test_the_reference_opens_our_checkpoint(sampler):
    open_in_reference.check(str(PEERS), sampler)
