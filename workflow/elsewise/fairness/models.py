"""Structural models, and what they infer about a person from features and group.

`hidden` is (rows, variables): everything that a person shares with their twins. `group` is (rows,), counted from 0.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

UNIFORM_NODES = 5


@dataclass(frozen=True)
class Posterior:
    """People's hidden variables as quadrature nodes: `nodes` consecutive rows a person, with weights that sum to 1."""

    hidden: np.ndarray
    group: np.ndarray
    weight: np.ndarray
    nodes: int = 1

    @classmethod
    def certain(cls, hidden: np.ndarray, group: np.ndarray) -> "Posterior":
        return cls(hidden, group, np.ones(len(group)))

    def mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weight))


class Model(Protocol):
    @property
    def groups(self) -> int: ...

    @property
    def mobility(self) -> np.ndarray:
        """The diagonal of C in U′ = U + η C ∇Ŷ: 0 for what people can't change."""

    @property
    def fair_inputs(self) -> slice:
        """The hidden variables that a counterfactually fair predictor reads."""

    @property
    def neutral_inputs(self) -> slice:
        """Those of them that move both twins' outcomes alike, which h(U) may read."""

    def features(self, hidden: np.ndarray, group: np.ndarray) -> np.ndarray: ...

    def outcome(self, hidden: np.ndarray, group: np.ndarray) -> np.ndarray: ...

    def posterior(self, features: np.ndarray, group: np.ndarray) -> Posterior: ...


@dataclass(frozen=True)
class LinearModel:
    """X = means[A] + scales ⊙ U_X and Y = weights·X + direct[A] + γ U_Y, with hidden = (U_X, U_Y).

    U_Y is uniform on (0, 1). A model fitted to a table has γ = 0: its outcome is the expected one.
    """

    scales: np.ndarray
    means: np.ndarray
    weights: np.ndarray
    direct: np.ndarray
    gamma: float
    mobility: np.ndarray
    fair_inputs = neutral_inputs = slice(None)

    @property
    def groups(self) -> int:
        return len(self.means)

    @property
    def slopes(self) -> np.ndarray:
        """v, the outcome's gradient in the hidden variables."""
        return np.append(self.weights * self.scales, self.gamma)

    @property
    def levels(self) -> np.ndarray:
        """b, each group's outcome at U = 0."""
        return self.means @ self.weights + self.direct

    def threshold(self, eta: float) -> float:
        """T = 1 / (η vᵀCv)."""
        return float(1 / (eta * self.slopes**2 @ self.mobility))

    def features(self, hidden: np.ndarray, group: np.ndarray) -> np.ndarray:
        features = self.scales * hidden[:, :-1]
        features += self.means.T.take(group, axis=1).T  # column by column, as tables are stored
        return features

    def outcome(self, hidden: np.ndarray, group: np.ndarray) -> np.ndarray:
        return hidden @ self.slopes + self.levels[group]

    def posterior(self, features: np.ndarray, group: np.ndarray) -> Posterior:
        known = features - self.means.T.take(group, axis=1).T
        known /= self.scales
        return _with_uniform_noise(known, group, UNIFORM_NODES if self.gamma else 1)


def path_dependent(model: LinearModel, unfair: np.ndarray) -> "PathDependentModel":
    """The two-group model in which a twin differs only along the `unfair` features, a mask."""
    fair_shift = np.where(unfair, 0, model.means[1] - model.means[0])
    means = np.array([model.means[0], model.means[1] - fair_shift])
    along_unfair = LinearModel(model.scales, means, model.weights, model.direct, model.gamma, model.mobility)
    return PathDependentModel(along_unfair, fair_shift)


@dataclass(frozen=True)
class PathDependentModel:
    """Hidden = (the real group, U_X, U_Y). Twins share the real group, which acts along the fair features."""

    along_unfair: LinearModel
    fair_shift: np.ndarray
    groups = 2
    fair_inputs = neutral_inputs = slice(None)

    @property
    def mobility(self) -> np.ndarray:
        return np.append(0, self.along_unfair.mobility)

    def features(self, hidden: np.ndarray, group: np.ndarray) -> np.ndarray:
        return self.along_unfair.features(hidden[:, 1:], group) + hidden[:, :1] * self.fair_shift

    def outcome(self, hidden: np.ndarray, group: np.ndarray) -> np.ndarray:
        fair_effect = self.fair_shift @ self.along_unfair.weights
        return self.along_unfair.outcome(hidden[:, 1:], group) + hidden[:, 0] * fair_effect

    def posterior(self, features: np.ndarray, group: np.ndarray) -> Posterior:
        rest = self.along_unfair.posterior(features - group[:, None] * self.fair_shift, group)
        return Posterior(np.column_stack([rest.group, rest.hidden]), rest.group, rest.weight, rest.nodes)


@dataclass(frozen=True)
class MultiplicativeModel:
    """X = A (α ⊙ U_X + β) and Y = weights·X + γ U_Y, where A = group + 1."""

    alpha: np.ndarray
    beta: np.ndarray
    weights: np.ndarray
    gamma: float
    groups = 2
    fair_inputs = slice(None)
    neutral_inputs = slice(-1, None)

    @property
    def mobility(self) -> np.ndarray:
        return np.ones(len(self.alpha) + 1)

    def threshold(self, eta: float) -> float:
        return float(1 / (eta * (2 * np.sum((self.weights * self.alpha) ** 2) + self.gamma**2)))

    def features(self, hidden: np.ndarray, group: np.ndarray) -> np.ndarray:
        return (group[:, None] + 1) * (self.alpha * hidden[:, :-1] + self.beta)

    def outcome(self, hidden: np.ndarray, group: np.ndarray) -> np.ndarray:
        return self.features(hidden, group) @ self.weights + self.gamma * hidden[:, -1]

    def posterior(self, features: np.ndarray, group: np.ndarray) -> Posterior:
        return _with_uniform_noise((features / (group[:, None] + 1) - self.beta) / self.alpha, group, UNIFORM_NODES)


@dataclass(frozen=True)
class NonlinearModel:
    """Y = γ (U_Y + e^A)^(2/3), where A = group + 1. It has no features."""

    gamma: float
    groups = 2
    mobility = np.ones(1)
    fair_inputs = slice(None)
    neutral_inputs = slice(0)

    def bound(self, eta: float) -> float:
        """1 / (η M), the largest p₁ that is certain to shrink the gap."""
        return float(1 / (eta * 2 / 9 * self.gamma**2 * np.exp(-2 / 3)))

    def features(self, hidden: np.ndarray, group: np.ndarray) -> np.ndarray:
        return hidden[:, :0]

    def outcome(self, hidden: np.ndarray, group: np.ndarray) -> np.ndarray:
        return self.gamma * np.cbrt(hidden[:, 0] + np.exp(group + 1)) ** 2

    def posterior(self, features: np.ndarray, group: np.ndarray) -> Posterior:
        return _with_uniform_noise(features, group, UNIFORM_NODES)


def _with_uniform_noise(known: np.ndarray, group: np.ndarray, nodes: int) -> Posterior:
    """Append U_Y, of which the features say nothing, at Gauss-Legendre nodes on (0, 1)."""
    places, weights = np.polynomial.legendre.leggauss(nodes)
    people, variables = known.shape
    hidden = np.empty((variables + 1, people, nodes))
    hidden[:-1] = known.T[:, :, None]
    hidden[-1] = (places + 1) / 2
    return Posterior(hidden.reshape(variables + 1, -1).T, group.repeat(nodes), np.tile(weights / 2, people), nodes)
