import json

import pytest
from elsewise.cli import main

ROLES = ["--sensitive", "sex", "--outcome", "pay"]


@pytest.fixture
def table(staff):
    features, outcome, group = staff
    return features.assign(pay=outcome, sex=group).round(2)[:600]


@pytest.fixture
def run(tmp_path, capsys):
    def run(table, *words, **style):
        table.to_csv(tmp_path / "staff.csv", index=False, **style)
        status = main(["fairness", str(tmp_path / "staff.csv"), *ROLES, "--json", *words])
        out, error = capsys.readouterr()
        assert (status == 0) == (error == "") == (out != "")
        return error or json.loads(out)

    return run


def test_it_compares_the_predictors_on_every_row(run, table):
    result = run(table, "--eta", "5")
    rows = {row["method"]: row for row in result["methods"]}
    assert result["rows"] == sum(result["groups"].values()) == 600
    assert [round(row["uir"], 6) for row in rows.values()] == [0, 0, 1, 1]
    assert rows["LCF"]["mse"] == pytest.approx(0.09, abs=0.03)
    assert rows["CF"]["mse"] == pytest.approx(0.09 + rows["CF"]["gap"] ** 2 / 4, abs=0.03)
    gap = table.groupby("sex")["pay"].mean().diff().iloc[1]
    assert (rows["LCF"]["afce_half_eta"], rows["LCF"]["afce_double_eta"]) == pytest.approx((gap / 2, gap), rel=0.01)


def test_a_spreadsheets_file_gives_the_same_figures(run, table):
    typed = table.assign(sex=table["sex"].mask(table.index % 7 == 0, table["sex"].str.upper() + " "))
    saved = run(typed.rename(columns={"pay": "Pay"}), sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n")
    assert saved == run(table)


def test_options_reach_the_model_whatever_their_letter_case(run, table):
    coded = table.assign(site=table["site"].map({"north": 1, "south": 3, "west": 2}))
    result = run(coded, "--categorical", "SITE", "--immutable", "Hours", "--scales", "skill=4")
    assert "scales: 'skill' 4. " in result["assumptions"][3]
    assert "can't change 'Hours', 'SITE'" in result["assumptions"][4]
    by_name = run(table, "--features", "skill,hours,site", "--immutable", "HOURS", "--scales", "Skill=4")
    assert [row["mse"] for row in result["methods"]] == pytest.approx([row["mse"] for row in by_name["methods"]])


@pytest.mark.parametrize(
    ("change", "words", "message"),
    [
        (lambda t: t.drop(columns="pay"), [], "there is no column 'pay'"),
        (lambda t: t, ["--features", "skill,age"], "there is no column 'age'"),
        (lambda t: t, ["--features", "skill,PAY"], "'PAY' is named twice"),
        (lambda t: t[["sex", "pay"]], [], "no column besides"),
        (
            lambda t: t.assign(hours=t["hours"].mask(t.index > 597)),
            [],
            "'hours' has empty cells, in line 600 and 1 more",
        ),
        (lambda t: t.assign(sex=t["sex"].mask(t.index == 0)), [], "'sex' has empty cells, in line 2"),
        (lambda t: t.assign(site=t["site"].mask(t.index == 0)), [], "'site' has empty cells, in line 2"),
        (lambda t: t.assign(hours=t["hours"].astype(str).mask(t.index == 1, "40h")), [], "in line 3 ('40h')"),
        (lambda t: t.assign(sex="f"), [], "a single group"),
        (lambda t: t, ["--eta", "0"], "eta must be a number above 0"),
        (lambda t: t, ["--eta", "-1"], "eta must be a number above 0"),
    ],
)
def test_bad_input_gets_one_message(run, table, change, words, message):
    error = run(change(table), *words)
    assert message in error
    assert error.count("\n") == 1


def test_it_works_on_the_law_school_data(data, capsys):
    assert main(["fairness", str(data / "law_data.csv"), "--sensitive", "sex", "--outcome", "ZFYA", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["groups"] == {"1": 9537, "2": 12254}
    assert [round(row["uir"], 6) for row in result["methods"]] == [0, 0, 1, 1]
    assert "sander_index" in result["warnings"][0]
