import math
import struct

import pytest
from study_support import REFERENCE, Layout, refused, seal, timeless, unit_space

from n4m.model_selection import Optimizer, Sampler, SearchSpace

CORRUPT = "CORRUPT_BUFFER"
OWN_STATE = ["ga", "pso", "cmaes", "gp_ei"]


def reference(sampler):
    return (REFERENCE / "checkpoints" / f"{sampler}.n4mopt").read_bytes()


def test_the_smallest_checkpoint_has_its_known_hashes():
    saved = Layout(Optimizer(unit_space()).save()).edited({"elapsed": 0.0})
    layout = Layout(saved)
    assert (len(saved), layout["space_size"]) == (232, 60)
    assert layout["space_fingerprint"] == 0x0C912584ADD7DB7D
    assert layout["options_fingerprint"] == 0x2144BE02512C2A7E
    assert saved[-8:] == struct.pack("<Q", 0x4B922AEFB0AA1AAC)


@pytest.mark.parametrize("sampler", ["random", "sobol", "lhs", "ternary", "tpe"])
def test_a_file_of_the_reference_is_written_back_byte_for_byte(sampler):
    saved = Optimizer.load(reference(sampler)).save()
    assert timeless(saved) == timeless(reference(sampler))
    assert Layout(saved).edited({}) == saved


def test_any_bytes_like_object_loads_and_is_copied():
    buffer = bytearray(reference("random"))
    loaded = [Optimizer.load(buffer), Optimizer.load(memoryview(buffer))]
    buffer.clear()
    assert [len(optimizer.get_trials()) for optimizer in loaded] == [20, 20]


def test_every_cut_extension_and_flipped_bit_is_refused():
    optimizer = Optimizer(SearchSpace().add_categorical("p", ["a", "b"]))
    optimizer.ask()
    saved = optimizer.save()
    for damaged in [saved[:size] for size in range(1, len(saved))] + [saved + bytes(8)]:
        with refused(CORRUPT):
            Optimizer.load(damaged)
    for bit in range(8 * len(saved)):
        damaged = bytearray(saved)
        damaged[bit // 8] ^= 1 << bit % 8
        with refused("VERSION_INCOMPATIBLE" if 8 <= bit // 8 < 12 else CORRUPT):
            Optimizer.load(damaged)


@pytest.fixture(scope="module")
def layout():
    """Trial 0 is completed, 1 pruned by the pruner, 2 failed, 3 running; a warm start waits."""
    space = SearchSpace().add_int("k", 1, 9).add_float("a", 1e-5, 1, log=True)
    space.add_categorical("p", ["a", "b", "c"]).add_constraint(
        "condition_in", ["k", "p"], ["", "a"]
    )
    space.add_constraint("exclude", ["a", "p"], ["", "c"])
    optimizer = Optimizer(space, pruner="asha", reduction_factor=2)
    optimizer.enqueue({"p": "b"})
    optimizer.ask_batch(4)
    for trial, step, score in [(0, 0, 1.0), (0, 1, 1.0), (1, 0, 2.0)]:
        optimizer.tell_intermediate(trial, step, score)
    optimizer.tell(0, 1.0)
    optimizer.tell_result(2, "failed")
    optimizer.enqueue({"k": 3})
    return Layout(optimizer.save())


@pytest.mark.parametrize(
    "changes",
    [
        {"space_fingerprint": 1},
        {"options_fingerprint": 1},
        {"space_size": 2**63},
        {"rng_kind": 1},
        *({"elapsed": value} for value in (-1.0, 2e9, math.nan)),
        {"next_id": 5},
        *({"next_sequence": value} for value in (9, 11, 2**62)),
        {"trials": 2**32 - 1},
        {"trials": 100_000, "next_id": 100_000},
        {"0.id": 1},
        {"0.cells": 2},
        {"0.0.name": b"j"},
        {"0.0.name.length": 2**31},
        *({"0.0.value": value} for value in (0.0, 1.5, math.nan)),
        {"0.0.index": 0},
        {"0.0.active": 1},
        {"0.1.active": 2},
        {"0.1.value": 0.99e-5},
        *({"0.2.index": index} for index in (-1, 0, 3)),
        {"0.2.label": b"a"},
        {"0.2.value": 0.0},
        {"0.2.index": 2, "0.2.value": 2.0, "0.2.label": b"c"},
        {"0.status": 5},
        {"0.score": math.inf},
        {"0.has_score": 0},
        {"1.score": 1.0},
        {"0.duration": -1.0},
        {"0.rung": -1},
        {"0.by_policy": 1},
        {"0.has_error": 1},
        {"0.retryable": 1},
        {"0.age": math.nan},
        {"0.ask": 1},
        {"0.ask": 4, "0.report0.sequence": 0},
        {"3.terminal": 10, "next_sequence": 11},
        {"0.report1.step": 0},
        {"0.report0.step": -1},
        {"0.report0.score": math.nan},
        {"2.code": b"objective_error"},
        {"2.message": b"trial\xfffailed"},
        {"2.message": b"trial\0failed"},
        {"queue.0.0.name": b"j"},
        {"queue.0.0.value": 3.5},
        *({"tag": tag} for tag in (2, 2**31)),
    ],
    ids=str,
)
def test_a_wrong_field_under_a_right_checksum_is_refused(layout, changes):
    with refused(CORRUPT):
        Optimizer.load(layout.edited(changes))


@pytest.mark.parametrize(
    ("section", "offset", "patch"),
    [
        ("options", 0, struct.pack("<I", 9)),  # an unknown sampler
        ("options", 12, struct.pack("<I", 0)),  # a reserved eval_mode
        ("options", 48, struct.pack("<i", 1)),  # a reduction factor of 1
        ("space", 9, struct.pack("<I", 7)),  # an unknown kind
        ("space", 13, struct.pack("<d", 0.5)),  # a fractional bound of an int axis
        ("space", 37, b"\0"),  # is_int at odds with the kind
        ("space", 38, b"\1"),  # is_log likewise
    ],
)
def test_a_configuration_that_creation_refuses_is_corrupt(layout, section, offset, patch):
    content = layout[section][:offset] + patch + layout[section][offset + len(patch) :]
    with refused(CORRUPT):
        Optimizer.load(layout.edited({section: content}))


def test_a_log_value_that_rounding_pushed_out_of_bounds_is_clamped(layout):
    loaded = Optimizer.load(layout.edited({"0.1.value": 9.999999999999997e-06}))
    assert loaded.get_trials()[0].params["a"] == 1e-5


@pytest.mark.parametrize("sampler", ["sobol", *OWN_STATE])
def test_the_state_of_the_reference_is_checked(sampler):
    layout = Layout(reference(sampler))
    tag, state = layout["tag"], layout.state
    for damaged in (state[:-1], state + b"\0", state[:-9] + struct.pack("<Bd", 255, -7.0)):
        with refused(CORRUPT):
            Optimizer.load(layout.with_state(tag, damaged))


@pytest.mark.parametrize("sampler", OWN_STATE)
def test_an_earlier_state_is_rebuilt_and_a_later_one_refused(sampler):
    rebuilt = Optimizer.load(reference(sampler))
    layout = Layout(rebuilt.save())
    tag, (revision,) = layout["tag"], struct.unpack_from("<I", layout.state)
    assert tag == 2**31 + Sampler[sampler.upper()]

    earlier = layout.with_state(tag, struct.pack("<I", revision - 1) + b"any state")
    assert timeless(Optimizer.load(earlier).save()) == timeless(layout.data)
    with refused("VERSION_INCOMPATIBLE"):
        Optimizer.load(layout.with_state(tag, struct.pack("<I", revision + 1)))


def test_a_file_past_the_size_limit_or_without_a_payload_is_refused():
    for damaged in (b"N4MOPT\r\n" + bytes(2**26), seal(b"")):
        with refused(CORRUPT):
            Optimizer.load(damaged)


def test_a_study_past_the_limits_of_the_format_goes_on_but_cannot_be_saved():
    long = Optimizer(unit_space())
    long.ask_batch(100_000)
    assert len(Optimizer.load(long.save()).get_trials(99_999)) == 1
    long.ask()
    large = Optimizer(SearchSpace().add_float("x" * 2**20, 0, 1))
    large.ask_batch(64)
    wordy = Optimizer(SearchSpace().add_float("x" * (2**20 + 1), 0, 1))
    for optimizer, limit in [(long, "100000"), (large, "67108864"), (wordy, "1048576")]:
        with refused("UNSUPPORTED", limit):
            optimizer.save()
        optimizer.tell(optimizer.ask(), 1.0)
