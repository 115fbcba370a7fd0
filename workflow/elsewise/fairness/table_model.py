"""The linear structural model of a user's table."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from elsewise.errors import InputError
from elsewise.fairness.encoding import Columns, Groups, as_outcome, same_length
from elsewise.fairness.models import LinearModel, Posterior
from elsewise.fairness.regression import LinearFit, least_squares
from elsewise.tables import listed

Scales = Mapping[Hashable, float] | Iterable[float] | None
Names = Iterable[Hashable] | None
TOLERABLE_NOISE = 0.1
MOST_SIMULATED = 2000


@dataclass(frozen=True)
class Table:
    """A user's data, checked and encoded. Arrays by column follow `columns.owners`."""

    columns: Columns
    groups: Groups
    features: np.ndarray
    group: np.ndarray
    outcome: np.ndarray
    scales: np.ndarray
    """NaN where the user gave none."""
    movable: np.ndarray

    @classmethod
    def of(cls, X: Any, y: Any, sensitive: Any, scales: Scales = None, immutable: Names = None) -> Self:
        columns, groups = Columns.of(X), Groups.of(sensitive)
        features, group, outcome = columns.encode(X), groups.encode(sensitive), as_outcome(y)
        same_length(X=features, y=outcome, sensitive_features=group)
        fixed = [immutable] if isinstance(immutable, str) else [] if immutable is None else list(immutable)
        if unknown := [name for name in fixed if name not in columns.categories]:
            raise InputError(f"immutable names {listed(unknown)}, but the features are {listed(columns.categories)}")
        free = set(columns.numeric).difference(fixed)
        given = _given_scales(scales, columns.numeric)
        by_column = np.array([given.get(name, np.nan) for name in columns.owners])
        return cls(columns, groups, features, group, outcome, by_column, np.array([n in free for n in columns.owners]))

    def rows(self, chosen: np.ndarray) -> Self:
        return replace(self, features=self.features[chosen], group=self.group[chosen], outcome=self.outcome[chosen])

    def posterior(self, model: LinearModel) -> Posterior:
        return model.posterior(self.features, self.group)

    def sample(self, model: LinearModel, budget: float = 5e7) -> Posterior:
        """People from each group, weighted by its size: as many as can respond, with twins, within `budget` cells."""
        cells = model.groups**2 * self.movable.sum() * len(self.movable)
        most = int(np.clip(budget / cells, 1, MOST_SIMULATED / model.groups))
        random, sizes = np.random.default_rng(0), np.bincount(self.group)
        members = (np.flatnonzero(self.group == group) for group in range(model.groups))
        chosen = np.concatenate([random.choice(each, min(most, len(each)), replace=False) for each in members])
        people = self.rows(chosen).posterior(model)
        return replace(people, weight=(sizes / np.minimum(sizes, most))[people.group])


@dataclass(frozen=True)
class TableFit:
    model: LinearModel
    regression: LinearFit
    """Of the outcome on the features, both less their group's mean."""
    noise_share: float
    """The share of vᵀCv that is sampling error. About that share of the gap stays open, unseen by the fitted model."""

    def doubts(self, columns: Columns) -> list[str]:
        """What the data themselves say against the fitted model."""
        doubts = []
        tied = self.regression.collinear & (self.model.mobility[:-1] > 0)
        if tied.any():
            doubts.append(
                f"The features {listed(columns.owners[place] for place in np.flatnonzero(tied))} are determined by "
                "other features, yet the model lets each move alone. Leave out those that are derived."
            )
        if self.noise_share > TOLERABLE_NOISE:
            doubts.append(
                f"About {min(self.noise_share, 1):.0%} of the fitted effect of the movable features is sampling error, "
                "so expect about that share of the gap to stay open. Use more rows, or fewer overlapping features."
            )
        return doubts


def fit_table(table: Table) -> TableFit:
    """Each feature is its group's mean plus its scale times U, and the outcome is linear in features and group."""
    groups = len(table.groups.labels)
    means, within = _split_by_group(table.features, table.group, groups)
    levels, outcome = _split_by_group(table.outcome[:, None], table.group, groups)
    regression = least_squares(within, outcome[:, 0])
    spare_rows = len(within) - groups - regression.rank
    if spare_rows < 1:
        raise InputError(f"{len(within)} rows are too few to fit {groups} groups and {within.shape[1]} feature columns")
    deviation = np.sqrt(np.einsum("ij,ij->j", within, within) / (len(within) - groups))
    movable = table.movable & (deviation > 0)
    if not movable.any():
        raise InputError(
            "people can change none of the features, so no score can close the gap: "
            "at least one must be numeric, vary within groups and not be immutable"
        )
    scales = np.where(np.isnan(table.scales), np.where(deviation > 0, deviation, 1), table.scales)
    weights = regression.coefficients
    if np.abs(weights * deviation)[movable].max() <= 1e-9 * outcome.std():
        raise InputError("the outcome does not depend on the features that people can change, so no score can move it")
    model = LinearModel(scales, means, weights, levels[:, 0] - means @ weights, 0.0, np.append(movable, 0.0))
    noise = np.sum((outcome[:, 0] - regression(within)) ** 2) / spare_rows
    sampling_error = noise * (np.diag(regression.inverse_gram) * scales**2) @ movable
    return TableFit(model, regression, float(sampling_error * model.threshold(1)))


def positive(value: Any, name: str) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} must be a number above 0, not {value!r}")
    return float(value)


def _given_scales(scales: Scales, numeric: list[Hashable]) -> dict[Hashable, float]:
    if scales is None:
        return {}
    if isinstance(scales, Mapping | pd.Series):
        given = dict(scales)
    elif len(values := np.ravel(np.array(scales, object))) == len(numeric):
        given = dict(zip(numeric, values, strict=True))
    else:
        raise InputError(f"scales has {len(values)} values for {len(numeric)} numeric features")
    if unknown := [name for name in given if name not in numeric]:
        raise InputError(f"scales names {listed(unknown)}, but the numeric features are {listed(numeric)}")
    return {name: positive(scale, f"the scale of {name!r}") for name, scale in given.items()}


def _split_by_group(values: np.ndarray, group: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Each group's means, and the values less them: exactly zero where a column is constant within groups."""
    member = np.empty(groups, int)
    member[group] = np.arange(len(group))
    means, within = values[member], np.array(values, order="F")
    sizes = np.bincount(group)
    for mean, column in zip(means.T, within.T, strict=True):
        mean += np.bincount(group, column - mean[group]) / sizes
        column -= mean[group]
    return means, within
