"""Choosing a pruned policy from a curve, and the summary of those choices."""

import pandas as pd

from elsewise.errors import InputError
from elsewise.pruning.sweep import LEVELS

_MEASURES = [
    *("states", "states_share", "steps_share", "return_mean", "return_low", "return_high"),
    *("performance", "harm", "benefit", "harm_chance"),
]


def check_wish(level: float, harm_aversion: float, max_harm: float | None) -> None:
    if not 0 <= level <= 1:
        raise InputError(f"level is a share of the return from 0 to 1, not {level}")
    if not (harm_aversion >= 0 and (max_harm or 0) >= 0):
        raise InputError("the harm aversion and the cap on harm must be at least 0")


def smallest(
    curve: pd.DataFrame, level: float, harm_aversion: float = 0, max_harm: float | None = None
) -> pd.DataFrame:
    """The first point, or none, whose return less `harm_aversion` × harm keeps `level`, with harm at most `max_harm`.

    Only the seeds for choosing have a say, so the point's reported figures are unbiased.
    """
    good = curve["choice_performance"] - harm_aversion * curve["choice_harm"] / curve["choice_gain"] >= level
    if max_harm is not None:
        good &= curve["choice_harm"] <= max_harm
    return curve[good].head(1)


def summarise(curves: pd.DataFrame, by: list[str] | None = None) -> pd.DataFrame:
    """A row per curve and level, empty where the level is never reached. `by` names further columns to keep apart."""
    names = [*(by or []), "method"]
    rows = []
    for labels, curve in curves.groupby(names, sort=False):
        for level in LEVELS:
            point = smallest(curve, level)[_MEASURES].to_dict("records") or [{}]
            spent = curve["episodes_spent"].iloc[0]
            rows.append({**dict(zip(names, labels, strict=True)), "level": level, **point[0], "episodes_spent": spent})
    table = pd.DataFrame(rows, columns=[*names, "level", *_MEASURES, "episodes_spent"])
    return table.astype(dict.fromkeys(_MEASURES, float) | {"states": "Int64"})
