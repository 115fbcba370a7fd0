"""The predictors compared on a user's file, by cross-validation, with what the comparison assumed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from elsewise.errors import InputError
from elsewise.fairness.predictors import CounterfactuallyFair, Unfair, closing_predictor
from elsewise.fairness.response import future_gaps, pull, squared_error
from elsewise.fairness.splits import over_splits
from elsewise.fairness.table_model import Table, fit_table, positive
from elsewise.tables import folded, listed, read_table

FOLDS = 5


@dataclass(frozen=True)
class Comparison:
    rows: int
    eta: float
    groups: dict[str, int]
    """Each group's number of rows."""
    methods: pd.DataFrame
    assumptions: list[str]
    warnings: list[str]


def compare_file(
    path: Path,
    sensitive: Sequence[str],
    outcome: str,
    eta: float,
    features: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    immutable: Sequence[str] = (),
    scales: Mapping[str, float] | None = None,
) -> Comparison:
    """Without `features`, every other column is one."""
    eta = positive(eta, "eta")
    roles = [*sensitive, outcome, *(features or ())]
    if repeated := [name for place, name in enumerate(roles) if folded(name) in map(folded, roles[:place])]:
        raise InputError(f"{listed(repeated)} is named twice among the sensitive columns, outcome and features")
    spelling = {folded(name): name for name in [*categorical, *immutable, *(scales or ()), *roles]}
    frame = read_table(path, list(spelling.values()))
    chosen = list(features or [name for name in frame.columns if name not in roles])
    if not chosen:
        raise InputError(f"{path} has no column besides {listed(roles)} to use as a feature")
    for name in [*sensitive, *chosen]:
        marked = folded(name) in map(folded, categorical)
        if marked or name in sensitive or is_string_dtype(frame[name]):
            frame[name] = _labels(frame[name]).astype("category" if marked else "str")
    table = Table.of(
        frame[chosen],
        frame[outcome],
        frame[list(sensitive)],
        {spelling[folded(name)]: scale for name, scale in (scales or {}).items()},
        [spelling[folded(name)] for name in immutable],
    )
    del frame
    return compare(table, eta)


def compare(table: Table, eta: float) -> Comparison:
    assumptions, warnings = _assumptions(table, eta)
    order = np.lexsort((np.random.default_rng(0).random(len(table.group)), table.group))
    fold = np.empty(len(order), int)
    fold[order] = np.arange(len(order)) % FOLDS  # dealt out group by group, so that every fit sees every group
    rows = [row for held_out in np.unique(fold) for row in _fold(table, fold == held_out, eta)]
    labels = [" / ".join(map(str, each)) if isinstance(each, tuple) else str(each) for each in table.groups.labels]
    sizes = dict(zip(labels, np.bincount(table.group).tolist(), strict=True))
    return Comparison(len(order), eta, sizes, over_splits(rows, ["method"]), assumptions, warnings)


def _fold(table: Table, held_out: np.ndarray, eta: float) -> list[dict]:
    train, test = table.rows(~held_out), table.rows(held_out)
    try:
        model = fit_table(train).model
    except InputError as error:
        raise InputError(f"with one row in {FOLDS} held out for testing, {error}") from error
    train_people, test_people = train.posterior(model), test.posterior(model)
    simulated = table.sample(model, budget=2e6)  # few are needed: under these scores a group's people share one gap
    predictors = {
        "UF": Unfair(model),
        "CF": CounterfactuallyFair(model),
        "LCF": closing_predictor(model, eta),
        "LCF paper": closing_predictor(model, eta, "paper"),
    }
    rows = []
    for method, predictor in predictors.items():
        predictor.fit(train_people, train.outcome)
        direction = pull(model, predictor, simulated.hidden, simulated.group)
        assumed, half, double = future_gaps(model, predictor, simulated, (eta, eta / 2, eta * 2))
        rows.append(
            {
                "method": method,
                "mse": squared_error(predictor, test_people, test.outcome),
                **assumed,
                "afce_half_eta": half["afce"],
                "afce_double_eta": double["afce"],
                "movement": eta * simulated.mean(np.linalg.norm(direction, axis=1)),
            }
        )
    return rows


def _assumptions(table: Table, eta: float) -> tuple[list[str], list[str]]:
    fit = fit_table(table)
    owners = table.columns.owners
    moving = {owners[place]: fit.model.scales[place] for place in np.flatnonzero(fit.model.mobility)}
    fixed = [name for name in table.columns.categories if name not in moving]
    assumptions = [
        "Each feature is its group's mean plus a scale times a hidden U, which twins share. "
        "So the whole difference between the groups' mean outcomes counts as unfair.",
        "The outcome is linear in the features and the group, and changing a feature causes the fitted change in it.",
        f"People know the score and move their U by η = {eta:g} times its gradient. "
        "These data can't show η, and a wrong scale acts as a wrong η.",
        "People can change these features, with these scales: "
        + ", ".join(f"{name!r} {scale:.3g}" for name, scale in moving.items())
        + ". A scale that you did not give is the standard deviation within groups.",
        f"They can't change {listed(fixed) + ', or ' if fixed else ''}what the features leave unexplained.",
        "There is one round of response. Refit before the next: a frozen fit overshoots.",
    ]
    return assumptions, fit.doubts(table.columns)


def _labels(column: pd.Series) -> pd.Series:
    """Labels as text. Those that differ only in letter case or spacing take the commonest spelling."""
    commonest: dict[str, str] = {}
    renamed = {}
    for value in column.value_counts().index:
        text = value if isinstance(value, str) else f"{value:.15g}"
        renamed[value] = commonest.setdefault(folded(text), text)
    return column.map(renamed)
