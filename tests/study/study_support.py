"""Helpers of the optimizer's tests, among them an N4MOPT parser that shares no code with n4m."""

import contextlib
import struct
from pathlib import Path

import pytest

from n4m import N4MError
from n4m.model_selection import Optimizer, SearchSpace

REFERENCE = Path(__file__).resolve().parents[1] / "fixtures" / "reference"
INVALID = "INVALID_ARGUMENT"


@contextlib.contextmanager
def refused(status, *words):
    """Expect an N4MError with this status, whose message holds each of `words`."""
    with pytest.raises(N4MError) as caught:
        yield caught
    assert caught.value.status_name == status
    assert all(word in str(caught.value) for word in words), caught.value


def unit_space(axes=1):
    space = SearchSpace().add_float("x", 0, 1)
    for axis in range(1, axes):
        space.add_float(f"x{axis}", 0, 1)
    return space


def draws(space, count, **options):
    return [trial.params for trial in Optimizer(space, **options).ask_batch(count)]


def fnv(data):
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value


class Layout:
    """The offset and format of each field of a checkpoint up to the sampler's state, by name."""

    def __init__(self, data):
        self.data, self.at, self.fields = bytes(data), 32, {}
        for section in ("space", "options"):
            self.take(f"{section}_fingerprint", "Q")
            self.take(section, f"{self.take(f'{section}_size', 'Q')}s")
        self.take_all("", rng_kind="I", rng_state="Q", elapsed="d", next_id="q", next_sequence="q")
        for trial in range(self.take("trials", "I")):
            self.take_trial(f"{trial}.")
        for entry in range(self.take("queue", "I")):
            for pair in range(self.take(f"queue.{entry}", "I")):
                self.take_all(f"queue.{entry}.{pair}.", name="str", value="d")
        self.take("tag", "I")

    def take(self, name, form):
        if form == "str":
            form = f"{self.take(f'{name}.length', 'I')}s"
        self.fields[name] = (self.at, "<" + form)
        self.at += struct.calcsize("<" + form)
        return self[name]

    def take_all(self, prefix, **forms):
        for name, form in forms.items():
            self.take(prefix + name, form)

    def take_trial(self, prefix):
        self.take(prefix + "id", "q")
        for cell in range(self.take(prefix + "cells", "I")):
            forms = {"name": "str", "value": "d", "index": "i", "label": "str", "active": "B"}
            self.take_all(f"{prefix}{cell}.", **forms)
        self.take_all(prefix, status="I", score="d", has_score="B", duration="d", rung="i")
        self.take_all(prefix, has_error="B", by_policy="B", ask="q", terminal="q", age="d")
        for report in range(self.take(prefix + "reports", "I")):
            self.take_all(f"{prefix}report{report}.", step="i", score="d", sequence="q")
        self.take_all(prefix, code="str", message="str", retryable="B")

    def __getitem__(self, name):
        offset, form = self.fields[name]
        return struct.unpack_from(form, self.data, offset)[0]

    def changed(self, changes):
        data = bytearray(self.data)
        for name, value in changes.items():
            offset, form = self.fields[name]
            struct.pack_into(form, data, offset, value)
            if name in ("space", "options"):
                struct.pack_into("<Q", data, offset - 16, fnv(value))
        return data

    def edited(self, changes):
        """The file with other values in some fields, and valid fingerprints and checksum."""
        return seal(self.changed(changes)[32 : self.payload_end])

    def with_state(self, tag, state):
        return seal(self.changed({"tag": tag})[32 : self.at] + state)

    @property
    def payload_end(self):
        return 32 + struct.unpack_from("<Q", self.data, 24)[0]

    @property
    def state(self):
        return self.data[self.at : self.payload_end]


def seal(payload):
    padding = bytes(-len(payload) % 8)
    sizes = struct.pack("<IIQQ", 1, 32, 40 + len(payload) + len(padding), len(payload))
    body = b"N4MOPT\r\n" + sizes + payload + padding
    return body + struct.pack("<Q", fnv(body))


def timeless(checkpoint, *ignored):
    """A checkpoint without its checksum, and with every clock reading set to 0."""
    layout = Layout(checkpoint)
    blank = ("elapsed", "age", "duration", *ignored)
    return layout.changed({name: 0 for name in layout.fields if name.split(".")[-1] in blank})[:-8]
