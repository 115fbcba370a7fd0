"""The predictors that one least-squares solve fits: a fixed part that steers people, and a linear part for accuracy."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from elsewise.fairness.models import LinearModel, Model, Posterior
from elsewise.fairness.regression import least_squares


class Predictor:
    def parts(self, hidden: np.ndarray, group: np.ndarray) -> tuple[np.ndarray | float, np.ndarray]:
        """The fixed part, and the inputs of the linear part."""
        raise NotImplementedError

    def fit(self, people: Posterior, outcome: np.ndarray) -> Self:
        fixed, inputs = self.parts(people.hidden, people.group)
        self.linear = least_squares(inputs, outcome.repeat(people.nodes) - fixed, people.weight)
        return self

    def __call__(self, hidden: np.ndarray, group: np.ndarray) -> np.ndarray:
        fixed, inputs = self.parts(hidden, group)
        return fixed + self.linear(inputs)


@dataclass
class Unfair(Predictor):
    """UF: linear in the features."""

    model: Model

    def parts(self, hidden: np.ndarray, group: np.ndarray) -> tuple[float, np.ndarray]:
        return 0.0, self.model.features(hidden, group)


@dataclass
class CounterfactuallyFair(Predictor):
    """CF: linear in the hidden variables."""

    model: Model

    def parts(self, hidden: np.ndarray, group: np.ndarray) -> tuple[float, np.ndarray]:
        return 0.0, hidden[:, self.model.fair_inputs]


@dataclass
class Lookahead(Predictor):
    """The paper's LCF: p₁ Y̌^power + p₂ Y̌ + p₃ + h(U), where Y̌ is the mean outcome of a person's twins."""

    model: Model
    p1: float
    power: float = 2
    train_p2: bool = True

    def parts(self, hidden: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        groups, twin = self.model.groups, np.zeros(len(group))
        for shift in range(1, groups):
            twin += self.model.outcome(hidden, (group + shift) % groups) / (groups - 1)
        neutral = hidden[:, self.model.neutral_inputs]
        return self.p1 * twin**self.power, np.column_stack([twin, neutral]) if self.train_p2 else neutral


@dataclass
class GroupSlope(Predictor):
    """h(U) + c(A) − ρT (b_A − b̄) z, where z is the part of the outcome that people can move.

    Effort pays more in a group that is behind, and equally within it, so the spread within groups stays.
    """

    model: LinearModel
    steepness: float
    """ρT."""

    def parts(self, hidden: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lead = (self.model.levels - self.model.levels.mean())[group]
        movable = hidden @ np.where(self.model.mobility > 0, self.model.slopes, 0)
        return -self.steepness * lead * movable, np.column_stack([lead, hidden])


FORMS = ("group-slope", "paper")


def closing_predictor(model: LinearModel, eta: float, form: str = FORMS[0], strength: float = 1.0) -> Predictor:
    """The unfitted predictor that closes the share `strength` of a linear model's gap in one round."""
    steepness = strength * model.threshold(eta)
    if form == "paper":  # the twins' mean outcome differs between two groups by only 1 / (groups − 1) of their gap
        return Lookahead(model, steepness * (model.groups - 1) / 2)
    return GroupSlope(model, steepness)
