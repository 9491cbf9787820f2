import hashlib
import json
import pickle
import struct

import pytest
from study_support import INVALID, refused, unit_space

from n4m.model_selection import Optimizer, SearchSpace


def i64(value):
    return {"i64": str(value)}


def f64(value):
    return {"f64_bits": struct.pack(">d", value).hex()}


def axis(name, kind, domain, path=None, **activation):
    return {
        "name": name,
        "kind": kind,
        "target": {"node_id": "model:regressor", "namespace": "operator", "path": [path or name]},
        "domain": domain,
        "activation": activation or {"mode": "always"},
        "inactive_policy": "sample_then_omit",
    }


def published():
    """The test vector that was published with the form."""
    families = {"choices": [{"string": "pls"}, {"string": "ridge"}]}
    counts = {"low": i64(1), "high": i64(30), "step": i64(1), "log": False}
    alphas = {"low": f64(1e-4), "high": f64(1), "step": f64(0), "log": True}
    when = {"mode": "when", "parent": "model_family"}
    return {
        "schema": "nirs4all.ordered-search-space",
        "schema_version": 1,
        "axes": [
            axis("model_family", "categorical", families, "family"),
            axis("n_components", "int", counts, **when, choice_index=0),
            axis("alpha", "float", alphas, **when, choice_index=1),
        ],
        "constraints": [],
    }


def extended():
    document = published()
    knots = {"length": 2, "element_kind": "int", "low": i64(-3), "high": i64(9)}
    document["axes"] += [
        axis("knots", "sorted_tuple", knots, mode="when_not", parent="centré\n", choice_index=1),
        axis("window", "ordinal", {"choices": [i64(9), i64(5)]}),
        axis("centré\n", "categorical", {"choices": [{"bool": True}, {"bool": False}]}),
        axis("rate", "categorical", {"choices": [f64(0.1), f64(0)]}),
    ]
    refs = [{"axis": "rate", "choice_index": 0}, {"axis": "alpha"}]
    return document | {"constraints": [{"kind": "requires", "refs": refs}]}


def read(document):
    return SearchSpace.from_json(json.dumps(document, indent=1))


def test_the_published_vector_has_its_fingerprint():
    digest = "b6b412d2702a62df4b9c684dcc5d88dfd320d8d54c6fd832263caeec813ae9d0"
    assert read(published()).fingerprint() == f"sha256:{digest}"


def test_a_document_is_written_back_in_canonical_form_even_after_pickling():
    canonical = json.dumps(extended(), sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    space = pickle.loads(pickle.dumps(read(extended())))
    assert space.to_json() == canonical
    assert space.fingerprint() == "sha256:" + hashlib.sha256(canonical.encode()).hexdigest()


def test_a_document_means_the_same_as_the_space_built_by_hand():
    space = SearchSpace().add_categorical("model_family", ["pls", "ridge"])
    space.add_int("n_components", 1, 30).add_float("alpha", 1e-4, 1, log=True)
    space.add_sorted_tuple("knots", 2, -3, 9, True).add_ordinal("window", [9, 5])
    space.add_categorical("centré\n", [True, False]).add_categorical("rate", [0.1, 0.0])
    space.add_constraint("condition_in", ["n_components", "model_family"], [None, "pls"])
    space.add_constraint("condition_in", ["alpha", "model_family"], [None, "ridge"])
    space.add_constraint("condition_not_in", ["knots", "centré\n"], [None, False])
    space.add_constraint("requires", ["rate", "alpha"], [0.1, None])
    for other in (read(extended()), SearchSpace.from_json(space.to_json())):
        assert Optimizer(space).configuration_matches(Optimizer(other))
    target = json.loads(space.to_json())["axes"][2]["target"]
    assert target == {"node_id": "n4m", "namespace": "operator", "path": ["alpha"]}


def changed(path, value):
    """The extended document with another value at a path; `...` removes the key."""
    node = document = extended()
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in parents:
        node = node[key]
    if value is ...:
        del node[last]
    else:
        node[last] = value
    return document


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("schema", "other"),
        *(("schema_version", value) for value in (2, 1.0, True)),
        ("extra", 1),
        ("constraints", ...),
        ("axes", []),
        *(("axes.1.name", name) for name in ("", "a#b", "alpha", "e\u0301", "a\0", "\ud800")),
        ("axes.1.kind", "log_int"),
        ("axes.1.kind", "float"),
        ("axes.1.inactive_policy", "omit"),
        *(("axes.1.target.node_id", node) for node in ("", "a b", "n" * 129)),
        ("axes.1.target.namespace", "model"),
        *(("axes.1.target.path", path) for path in ([], [""], ["family"])),
        ("axes.1.target", ["operator", "node", ["p"]]),
        *(("axes.1.domain.low", i64(text)) for text in ("+1", "01", "-0", "1.0", 31, -(2**53) - 1)),
        ("axes.1.domain.low", {"i64": 1}),
        ("axes.1.domain.low", i64(1) | {"bool": True}),
        ("axes.1.domain.step", i64(0)),
        ("axes.1.domain.log", ...),
        ("axes.1.domain.length", 2),
        ("axes.1.domain.length", None),
        *(("axes.2.domain.step", f64(value)) for value in (-0.0, 0.1, float("nan"))),
        ("axes.2.domain.high", {"f64_bits": "3FF0000000000000"}),
        ("axes.2.domain.high", {"f64_bits": "3ff"}),
        *(("axes.3.domain.length", value) for value in (0, 2**31, 2.0)),
        ("axes.3.domain.element_kind", "float"),
        *(
            ("axes.4.domain.choices", c)
            for c in ([], [i64(1)] * 2, [i64(1), f64(2)], [{"bool": True}])
        ),
        ("axes.0.domain.choices", [{"string": "pls"}, i64(1)]),
        ("axes.6.domain.choices.1", f64(-0.0)),
        *(("axes.1.activation.choice_index", value) for value in (2, -1, ...)),
        *(("axes.1.activation.parent", name) for name in ("nope", "alpha")),
        ("axes.1.activation.mode", "always"),
        ("axes.0.activation", {"mode": "when", "parent": "model_family", "choice_index": 0}),
        ("constraints.0.kind", "condition_in"),
        ("constraints.0.refs.1", ...),
        ("constraints.0.refs.1", {"axis": "rate", "choice_index": 0}),
        *(("constraints.0.refs.1.choice_index", value) for value in (0, None)),
    ],
    ids=ascii,
)
def test_a_malformed_document_is_refused(path, value):
    with refused(INVALID):
        read(changed(path, value))


@pytest.mark.parametrize(
    "text", ["", "[]", "[" * 100_000, '{"axes":[],' + json.dumps(published())[1:]], ids=len
)
def test_malformed_json_and_repeated_keys_are_refused(text):
    with refused(INVALID):
        SearchSpace.from_json(text)


@pytest.mark.parametrize(
    ("path", "value"), [("axes.3.domain.length", 2**31 - 1), ("constraints.0.refs.1.axis", "knots")]
)
def test_the_form_allows_some_tuples_that_an_optimizer_does_not(path, value):
    space = read(changed(path, value))
    assert json.loads(space.to_json()) == changed(path, value)
    with refused("UNSUPPORTED"):
        Optimizer(space)


def test_what_the_form_cannot_express_is_unsupported():
    several = unit_space().add_categorical("p", ["a", "b", "c"])
    for label in "ab":
        several.add_constraint("condition_in", ["x", "p"], [None, label])
    decomposed = SearchSpace().add_int("e\u0301", 1, 2)
    for space in (several, decomposed, SearchSpace().add_ordinal("p", [-0.0])):
        with refused("UNSUPPORTED"):
            space.to_json()


def test_references_cannot_multiply_a_long_label_without_bound():
    choices = {"choices": [{"string": "x" * 2**20}]}
    refs = [{"axis": "a", "choice_index": 0}] * 30_000
    document = published() | {"axes": [axis("a", "categorical", choices)]}
    document["constraints"] = [{"kind": "mutex_group", "refs": refs}]
    with refused("UNSUPPORTED", "labels", str(64 * 2**20)):
        SearchSpace.from_json(json.dumps(document))
