import copy
import dataclasses
import gc
import inspect
import math
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from study_support import INVALID, draws, refused, unit_space

import n4m
from n4m import Context, N4MError
from n4m.model_selection import (
    CategoryType,
    Direction,
    Optimizer,
    ParameterKind,
    Pruner,
    Sampler,
    SearchSpace,
    TrialError,
    TrialParameter,
    TrialStatus,
)


def test_a_cancelled_trial_keeps_its_structured_error():
    from n4m.model_selection.optimizer import Optimizer, SearchSpace, TrialError, TrialStatus

    space = SearchSpace().add_int("n_components", 1, 30)
    with Optimizer(space, seed=42) as optimizer:
        trial = optimizer.ask()
        optimizer.tell_result(
            trial.id,
            TrialStatus.CANCELLED,
            error=TrialError(
                code="BUDGET_CANCELLED",
                message="study deadline reached",
                retryable=True,
            ),
        )
        records = optimizer.get_trials(since_id=trial.id)

    assert records[0].status is TrialStatus.CANCELLED
    assert records[0].error.retryable is True


def test_a_study_resumes_from_its_bytes():
    space = SearchSpace().add_float("alpha", 1e-6, 1.0, log=True)
    optimizer = Optimizer(
        space,
        sampler=Sampler.TPE,
        direction=Direction.MINIMIZE,
        n_startup_trials=10,
        seed=42,
    )
    checkpoint: bytes = optimizer.save()
    resumed = Optimizer.load(checkpoint)
    next_trial = resumed.ask()

    assert next_trial.params == optimizer.ask().params


def test_versions_and_paths():
    assert n4m.version() == f"{n4m.__version__}+abi.{n4m.ABI_VERSION_STRING}"
    assert n4m.abi_version() == (n4m.ABI_VERSION_MAJOR, n4m.ABI_VERSION_MINOR, 0) == (2, 2, 0)
    assert n4m.__version__ in n4m.build_info()
    assert Path(n4m.library_path()).is_file()


def test_importing_and_optimizing_load_no_other_package():
    code = (
        "import sys; before = set(sys.modules); from n4m import model_selection as ms\n"
        "ms.optimize(len, ms.SearchSpace().add_int('k', 1, 9), n_trials=2).get_trials()\n"
        "loaded = {name.split('.')[0] for name in set(sys.modules) - before}\n"
        "print(loaded - sys.stdlib_module_names - {'n4m'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_errors_name_their_status_and_can_be_pickled():
    error = pickle.loads(pickle.dumps(N4MError(14, "cut short")))
    assert isinstance(error, RuntimeError)
    assert (error.status, str(error)) == (14, "CORRUPT_BUFFER: cut short")
    assert str(N4MError(77)) == N4MError(77).status_name == "UNKNOWN(77)"


@pytest.mark.parametrize("member", [*Sampler, *Pruner, *Direction], ids=repr)
def test_an_option_is_a_member_a_number_or_a_name(member):
    keyword = type(member).__name__.lower()
    extra = {"max_resource": 9} if member is Pruner.HYPERBAND else {}
    spellings = [member, member.value, np.int8(member), member.name, member.name.title()]
    first, *others = (Optimizer(unit_space(), **{keyword: one}, **extra) for one in spellings)
    assert all(first.configuration_matches(other) for other in others)
    assert keyword == "direction" or f"{keyword}={member.name.lower()}" in repr(first)


def test_the_signature_shows_the_real_defaults():
    _, *keywords = inspect.signature(Optimizer).parameters.values()
    spelled = Optimizer(unit_space(), **{keyword.name: keyword.default for keyword in keywords})
    assert len(keywords) == 11
    assert spelled.configuration_matches(Optimizer(unit_space()))
    assert spelled.configuration_matches(spelled)
    assert not spelled.configuration_matches(Optimizer(unit_space(), direction="minimize"))
    assert not spelled.configuration_matches(Optimizer(unit_space(2)))


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("direction", 3),
        ("metric", 4),
        ("eval_mode", 3),
        ("n_startup_trials", -1),
        ("timeout_seconds", -1.5),
        ("timeout_seconds", math.inf),
        ("max_resource", 9),
        ("reduction_factor", 2),
    ],
)
def test_a_bad_option_is_named_with_its_value_and_outranks_the_space(option, value):
    with refused(INVALID, option, str(value)):
        Optimizer(SearchSpace(), **{option: value})
    with refused("NOT_IMPLEMENTED"):
        Optimizer(SearchSpace(), **{option: value}, sampler=9)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda o: Optimizer(unit_space(), sampler="bayes")),
        (TypeError, lambda o: Optimizer(unit_space(), sampler=None)),
        (TypeError, lambda o: Optimizer(unit_space(), sampler=True)),
        (TypeError, lambda o: Optimizer(unit_space(), pruner=Sampler.LHS)),
        (TypeError, lambda o: Optimizer(unit_space(), Sampler.TPE)),
        (TypeError, lambda o: Optimizer(unit_space(), liar=0)),
        (TypeError, lambda o: Optimizer(unit_space(), seed=1.0)),
        (TypeError, lambda o: Optimizer(unit_space(), context=4)),
        (OverflowError, lambda o: Optimizer(unit_space(), n_startup_trials=2**32 + 1)),
        (TypeError, lambda o: Optimizer({"x": (0, 1)})),
        (TypeError, lambda o: SearchSpace().add_int("k", 1.0, 2)),
        (OverflowError, lambda o: SearchSpace().add_int("k", 1, 2**64 + 2)),
        (TypeError, lambda o: SearchSpace().add_float("x", "0", 1)),
        (ValueError, lambda o: SearchSpace().add_ordinal("p", ["low"])),
        (TypeError, lambda o: SearchSpace().add_ordinal("p", [None])),
        (TypeError, lambda o: o.tell(0.0, 1.0)),
        (TypeError, lambda o: o.tell(0, None)),
        (TypeError, lambda o: o.tell(0, np.str_("1"))),
        (TypeError, lambda o: o.tell(0, np.complex64(1))),
        (TypeError, lambda o: o.tell(0, np.ones(2))),
        (OverflowError, lambda o: o.tell_intermediate(0, 5 * 10**9, 1.0)),
        (TypeError, lambda o: o.tell_result(0, "failed", error=KeyError())),
        (TypeError, lambda o: o.tell_result(0, "failed", error=TrialError("AB", "m", 1))),
        (ValueError, lambda o: o.tell_result(0, "failed", error="a\0")),
        (ValueError, lambda o: o.tell_result(0, "failed", error=TrialError("AB", ""))),
        (ValueError, lambda o: o.tell_result(0, "failed", error=TrialError("AB|0", "m"))),
        (ValueError, lambda o: o.tell_result(0, "failed", error=TrialError("A" * 65, "m"))),
        (TypeError, lambda o: o.enqueue([("x", 0.5)])),
        (ValueError, lambda o: o.get_trials(-1)),
        (ValueError, lambda o: o.get_trials(2**63)),
        (ValueError, lambda o: o.get_trials(True)),
        (TypeError, lambda o: o.load("text")),
        (ValueError, lambda o: o.load(b"")),
        (TypeError, lambda o: o.configuration_matches(None)),
    ],
)
def test_misuse(error, call):
    optimizer = Optimizer(unit_space())
    trial = optimizer.ask()
    with pytest.raises(error):
        call(optimizer)
    assert trial.status is TrialStatus.RUNNING


@pytest.mark.parametrize("score", [2, np.float32(2), np.int64(2), np.array(2.0)], ids=repr)
def test_any_real_number_is_a_score(score):
    optimizer = Optimizer(unit_space())
    optimizer.tell(np.int64(optimizer.ask().id), score)
    assert optimizer.best()[1] == 2.0


@pytest.fixture
def every_kind():
    """One choice on each axis, so that every value is known."""
    space = SearchSpace().add_int("k", 3, 3).add_float("x", -2.5, -2.5)
    for name, choice in {"word": "pls", "width": 16, "rate": 1e300, "on": True}.items():
        space.add_categorical(name, [choice])
    space.add_ordinal("level", [4]).add_sorted_tuple("t", 2, 7, 7, True)
    return Optimizer(space.add_constraint("condition_not_in", ["k", "on"], [None, True]))


def test_getters_work_on_every_kind(every_kind):
    trial = every_kind.ask()
    assert repr(trial.params) == repr(
        {
            "x": -2.5,
            "word": "pls",
            "width": 16,
            "rate": 1e300,
            "on": True,
            "level": 4.0,
            "t": (7, 7),
        }
    )
    assert [trial.get_int(n) for n in ("k", "x", "word", "width", "on", "t#1")] == [
        3,
        -3,
        0,
        16,
        1,
        7,
    ]
    assert [trial.get_category(n) for n in ("x", "on", "level")] == [
        (-1, None),
        (0, "true"),
        (0, "4"),
    ]
    assert (trial.get_float("rate"), trial.is_active("k")) == (1e300, False)
    for name in ("nope", "t", "t#2", "t#01", "x#0", "rate"):
        with refused(INVALID, name):
            trial.get_int(name)


def test_records_are_frozen_dataclasses_that_outlive_the_study(every_kind):
    with every_kind as optimizer:
        trial = optimizer.ask_batch(2)[1]
        optimizer.tell_intermediate(trial, 4, 0.5)
        optimizer.tell_result(trial, "failed")
        assert optimizer.get_trials(2**63 - 1) == []
        record, unread = optimizer.get_trials(1)[0], optimizer.get_trials(1)[0]
    assert (
        pickle.loads(pickle.dumps(unread)) == copy.deepcopy(record) == dataclasses.replace(record)
    )
    assert (record.id, record.ask_sequence, record.terminal_sequence, record.score) == (
        1,
        1,
        3,
        None,
    )
    assert dataclasses.asdict(record)["intermediates"][0]["step"] == record.rung == 4
    details = record.param_details
    assert repr({name: one.decoded_value for name, one in details.items()}) == repr(record.params)
    assert list(details) == ["k", "x", "word", "width", "rate", "on", "level", "t#0", "t#1"]
    assert details["k"] == TrialParameter(3.0, ParameterKind.INT, None, None, None, True, False)
    assert details["width"] == TrialParameter(16.0, 4, 0, "16", CategoryType.INT, False, True)
    assert details["level"] == TrialParameter(4.0, ParameterKind.ORDINAL, 0, "4", None, False, True)
    assert details["t#0"].kind is ParameterKind.SORTED_TUPLE
    for field in dataclasses.fields(record):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(record, field.name, None)


@pytest.mark.parametrize(
    ("make", "uses"),
    [
        (Context, [lambda c: c.num_threads, lambda c: c.set_seed(1)]),
        (unit_space, [Optimizer, pickle.dumps, lambda s: s.add_int("k", 1, 2)]),
        (
            lambda: Optimizer(unit_space()),
            [Optimizer.ask, Optimizer.best, Optimizer.save, lambda o: o.ask_batch(0)],
        ),
    ],
)
def test_a_closed_object_says_so(make, uses):
    with pytest.raises(KeyError), make() as handle:
        raise KeyError
    handle.close()
    assert "closed" in repr(handle)
    for use in [*uses, type(handle).__enter__]:
        with pytest.raises(RuntimeError, match=f"^{type(handle).__name__} is closed$") as caught:
            use(handle)
        assert caught.type is RuntimeError


def test_a_trial_keeps_its_optimizer_alive_but_not_open():
    orphan = Optimizer(unit_space()).ask()
    gc.collect()
    assert "x" in orphan.params
    with Optimizer(unit_space()) as optimizer:
        trial = optimizer.ask()
    for member in ("id", "status", "rung", "duration", "params"):
        with pytest.raises(RuntimeError, match="Optimizer is closed"):
            getattr(trial, member)


def test_an_optimizer_is_independent_of_its_space_and_context():
    with Context() as context, unit_space() as space:
        context.num_threads = 3
        context.set_seed(9)
        Optimizer(space, context=context).close()
        optimizer = Optimizer(space, context=context)
        space.add_int("later", 1, 2)
        assert context.num_threads == 3
    assert [optimizer.ask().params] == draws(unit_space(), 1)
    with refused("NULL_POINTER"):
        Optimizer(unit_space(), context=context)
    with refused("NULL_POINTER"):
        Optimizer.load(optimizer.save(), context=context)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
def test_spaces_and_optimizers_can_be_copied(clone, every_kind):
    unfinished = unit_space().add_constraint("condition_in", ["x", "p"], [None, 0.1])
    finished = clone(unfinished).add_ordinal("p", [0.1, 2])
    assert draws(finished, 9) == draws(unfinished.add_ordinal("p", [0.1, 2]), 9)
    every_kind.ask()
    assert clone(every_kind).get_trials() == every_kind.get_trials()


def test_reprs_show_what_matters():
    space = SearchSpace().add_int("k", 2, 2).add_categorical("model", ["pls"])
    optimizer = Optimizer(space, metric="r2")
    optimizer.tell(optimizer.ask(), 0.5)
    assert repr(space) == '<SearchSpace: k = int [2, 2]; model = categorical {"pls"}>'
    assert (
        repr(optimizer) == "<Optimizer: maximize, sampler=random, pruner=none, trials=1, best=0.5>"
    )
    assert (
        repr(optimizer.best()[0])
        == "<Trial 0: completed, score=0.5, params={'k': 2, 'model': 'pls'}>"
    )


def test_the_reference_page_has_every_public_name():
    page = (Path(__file__).parents[2] / "docs/python-api.md").read_text()
    modules = [n4m, n4m.model_selection, n4m.estimators, n4m.plot]
    names = {name for module in modules for name in module.__all__}
    for name in n4m.model_selection.optimizer.__all__:
        if isinstance(public := getattr(n4m.model_selection, name), type):
            names |= {member for member in vars(public) if not member.startswith("_")}
    assert names - set(re.findall(r"\w+", page)) == set()
