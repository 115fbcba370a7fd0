"""Configs as people type them, and the messages for those that are wrong."""

import contextlib
import json
from pathlib import Path

import pytest
from elsewise.errors import InputError
from elsewise.runner.config import load_config
from hypothesis import given, settings
from hypothesis import strategies as st

ROOT = Path(__file__).parents[2]


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def with_overlay(text):
        Path("mine.yaml").write_bytes(text.encode())
        return load_config(ROOT, [Path("mine.yaml")])

    return with_overlay


@pytest.mark.parametrize(
    "text",
    [
        "fairness: {eta: 2, people: 500, law: {enabled: false}}",
        "\ufeff# mine\r\n\r\nFairness:\r\n  ETA: 2.0\r\n  people: 5e2\r\n  Law:\r\n    enabled: No\r\nharm:\r\n",
        '{"fairness": {"eta": "2", "people": "500", "law": {"enabled": "off"}}}',
    ],
)
def test_an_overlay_changes_only_its_own_keys(load, text):
    expected = load("")
    expected["fairness"] |= {"eta": 2, "people": 500}
    expected["fairness"]["law"]["enabled"] = False
    config = load(text)
    assert config == expected
    assert type(config["fairness"]["people"]) is int


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fairness: {etta: 2}", r"unknown key fairness\.etta \(did you mean eta\?\); allowed: eta, "),
        ("fairness: {eta: -1}", "fairness.eta is -1; allowed: a number of at least"),
        ("fairness:\n  eta: 0,5", "write decimals with a point"),
        ("fairness:\n  eta:", "fairness.eta is empty"),
        ("fairness: {eta: .nan}", "fairness.eta is nan; allowed: a finite number"),
        ("fairness: {splits: 2.5}", "fairness.splits is 2.5; allowed: a whole number"),
        ("fairness: {eta: 1, Eta: 2}", "'eta' appears twice"),
        ("harm: {dose: {knots: [0, ten, 30]}}", r'harm\.dose\.knots\[1\] is "ten"; allowed: a number'),
        ("run: [harms]", r"run names 'harms' \(did you mean harm\?\); allowed: ranking, harm, fairness"),
        ("run: []", "allowed: a list of 1 or more"),
        ("results_dir:mine", "with a space after each colon"),
    ],
)
def test_a_fault_is_named_with_what_is_allowed(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_run_selects_subjects(load):
    assert load("run: Fairness, harm")["run"] == ["harm", "fairness"]
    assert load("run: [harm]")["tasks"] == {}


KEYS = st.sampled_from(["run", "tasks", "harm", "fairness", "eta", "law", "dose", "knots", "cartpole", "agent", "x"])
LEAVES = st.none() | st.booleans() | st.integers(-2, 9) | st.floats(-2, 9) | KEYS
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3))


@settings(max_examples=60)
@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_overlay_is_refused_in_words_or_gives_a_config_that_is_valid_as_it_stands(overlay):
    with contextlib.suppress(InputError):
        config = load_config(ROOT, typed=overlay)
        assert json.loads(json.dumps(config)) == config
        assert isinstance(config["fairness"]["eta"], int | float)
        assert set(config["run"]) <= {"ranking", "harm", "fairness"}
