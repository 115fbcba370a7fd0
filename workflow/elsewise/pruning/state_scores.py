"""What a task's table of states says about its rankings: how far they agree, and how scores follow the features."""

import numpy as np
import pandas as pd

TOP_SHARE = 0.05
_BINS = 10
_FEWEST_IN_BIN = 3


def rankings_in(states: pd.DataFrame) -> list[str]:
    """A portfolio shows as its members."""
    scored = [name.removeprefix("score_") for name in states.columns if name.startswith("score_")]
    return [name for name in scored if f"rank_{name}" in states and not name.endswith((" low", " high"))]


def features_in(states: pd.DataFrame) -> list[str]:
    return [name.removesuffix(" low") for name in states.columns if name.endswith(" low")]


def agreement(states: pd.DataFrame) -> pd.DataFrame:
    """A row per ordered pair: Spearman's correlation of the scores, and the overlap of the top 5% of the states.

    Scores keep their ties, which ranks break by one shared shuffle. A state that a method left out is tied for last.
    Only the suite's states count: all the methods that read the suite would agree on putting any other last.
    """
    states = states.dropna(subset="episodes")
    names = rankings_in(states)
    spearman = states[[f"score_{name}" for name in names]].rank(na_option="top").corr().to_numpy()
    size = max(1, round(TOP_SHARE * len(states)))
    top = (states[[f"rank_{name}" for name in names]].astype(float).rank() <= size).to_numpy(float)
    pairs = pd.MultiIndex.from_product([names, names], names=["first", "second"])
    return pd.DataFrame(
        {"spearman": spearman.ravel(), "top_overlap": (top.T @ top).ravel() / size}, pairs
    ).reset_index()


def scores_by_size(states: pd.DataFrame, scales: list[float] | None = None) -> pd.DataFrame:
    """Each ranking's mean score, with its standard error, in bins of each feature's absolute value.

    A state's size is the largest absolute value met in it, since an abstraction may have joined both signs. Given
    a rounding abstraction's `scales`, a bin is whole cells: a finer one would sort the rare states from the common.
    """
    scores = states[[f"score_{name}" for name in rankings_in(states)]].set_axis(rankings_in(states), axis=1)
    parts = []
    features = features_in(states)
    for feature, scale in zip(features, np.broadcast_to(scales or 0, len(features)), strict=True):
        sizes = np.maximum(states[f"{feature} low"].abs(), states[f"{feature} high"].abs())
        if scale:
            cells = np.rint(
                sizes * scale * (1 - 1e-6)
            )  # a value at a cell's edge may have been rounded up in the table
            sizes, bins = cells / scale, cells // (cells.max() // _BINS + 1)
        else:
            bins = sizes // (sizes.max() / _BINS * (1 + 1e-9) or 1)
        for method, column in scores.items():
            groups = pd.DataFrame({"size": sizes, "score": column}).dropna().groupby(bins)
            means = groups.mean().assign(score_se=groups["score"].sem(), states=groups.size())
            parts.append(means[means["states"] >= _FEWEST_IN_BIN].assign(method=method, feature=feature))
    columns = ["method", "feature", "size", "score", "score_se", "states"]
    return pd.concat(parts or [pd.DataFrame()], ignore_index=True).reindex(columns=columns)
