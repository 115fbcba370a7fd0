"""The third baseline: a small network on the features, whose hidden layer is trained to be the same for twins."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from elsewise.fairness.descent import descend
from elsewise.fairness.models import Model, Posterior
from elsewise.fairness.response import with_twins

UNITS = 8
WEIGHT_DECAY = 1e-3
ITERATIONS = 120
MOST_PEOPLE = 3000


@dataclass
class FairRepresentation:
    """CFR: minimises squared error + `penalty` × the squared distance between twins' representations.

    Each unit's distance is weighted by its output weight, so the network can't escape by shrinking the layer.
    """

    model: Model
    penalty: float = 10.0

    def fit(self, people: Posterior, outcome: np.ndarray) -> Self:
        chosen = slice(0, MOST_PEOPLE * people.nodes, people.nodes)  # every node of a person gives their features
        features = self.model.features(*with_twins(self.model, people.hidden[chosen], people.group[chosen]))
        outcome = outcome[:MOST_PEOPLE]
        self.centre, self.spread = features.mean(axis=0), np.where(np.ptp(features, axis=0), features.std(axis=0), 1)
        self.level = outcome.mean()
        inputs = self._inputs(features)
        start = np.random.default_rng(0).normal(0, 0.1, (inputs.shape[1] + 1) * UNITS)
        centred = outcome - self.level
        self.parameters = descend(lambda each: self.loss(each, inputs, centred), start, maxiter=ITERATIONS).x
        return self

    def __call__(self, hidden: np.ndarray, group: np.ndarray) -> np.ndarray:
        encoder, head = _layers(self.parameters)
        return np.tanh(self._inputs(self.model.features(hidden, group)) @ encoder) @ head + self.level

    def loss(self, parameters: np.ndarray, inputs: np.ndarray, target: np.ndarray) -> tuple[float, np.ndarray]:
        """The objective and its gradient. `inputs` holds the people, then their twins."""
        encoder, head = _layers(parameters)
        units = np.tanh(inputs @ encoder).reshape(-1, len(target), UNITS)
        error = units[0] @ head - target
        apart = units[0] - units[1:]
        price = self.penalty * UNITS / len(apart)
        distance = np.einsum("gpu,gpu->u", apart, apart)
        by_unit = np.empty_like(units)
        by_unit[1:] = -price * head**2 * apart
        by_unit[0] = error[:, None] * head - by_unit[1:].sum(axis=0)
        by_encoder = inputs.T @ (by_unit * (1 - units**2)).reshape(-1, UNITS)
        by_head = error @ units[0] + price * head * distance
        value = (error @ error + price * head**2 @ distance) / len(target) + WEIGHT_DECAY * parameters @ parameters
        return value, 2 * np.append(by_encoder, by_head) / len(target) + 2 * WEIGHT_DECAY * parameters

    def _inputs(self, features: np.ndarray) -> np.ndarray:
        return np.column_stack([(features - self.centre) / self.spread, np.ones(len(features))])


def _layers(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return parameters[:-UNITS].reshape(-1, UNITS), parameters[-UNITS:]
