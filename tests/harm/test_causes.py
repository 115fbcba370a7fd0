import pytest
from elsewise import CausalModel
from elsewise.harm import TooLargeError, load_model
from elsewise.yaml_files import read_yaml

from tests.harm.large_models import tree


def test_every_verdict_of_hp2sat(data):
    checked = 0
    for name, entry in read_yaml(data / "actual-causes.yaml").items():
        model = CausalModel.from_dict(entry["model"])
        for case in entry["cases"]:
            assert model.is_cause(case["cause"], case["effect"], context=case["context"]) is case["is_cause"], (
                name,
                case,
            )
            checked += 1
    assert checked == 153


def test_the_witness_of_late_preemption_freezes_the_backup():
    model = load_model("late-preemption")
    witness = model.witness({"heart_attack": 1}, "dead")
    assert (witness.contrast, witness.frozen) == ({"heart_attack": 0}, {"cancer_kills": 0})
    assert model.causes("dead") == [witness]


def test_a_cause_sets_a_variable_that_has_no_equation():
    model = load_model("car")
    assert model.is_cause({"swerves": 1}, "driver == injured", instead={"driver": "fine"})
    assert not model.is_cause({"swerves": 1}, "driver == dead")


def test_a_tree_of_4095_variables():
    spec = tree(12)
    model = CausalModel.from_dict(spec)
    context = dict.fromkeys(spec["exogenous"], 0) | {"U2048": 1, "U4095": 1}
    assert model.is_cause({"V2048": 1, "V4095": 1}, "V1", context)
    assert not model.is_cause({"V2048": 1}, "V1", context)


def test_all_causes_are_listed_up_to_a_limit():
    spec = tree(4)
    model, context = CausalModel.from_dict(spec), dict.fromkeys(spec["exogenous"], 1)
    assert len(model.causes("V1", context)) == 25  # the cuts of a tree: (1 + (1 + 1)²)²
    with pytest.raises(TooLargeError, match="more than 10 causes"):
        model.causes("V1", context, limit=10)
