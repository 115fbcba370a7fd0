"""What the adaptive method believes about each state, and the chances of keeping it that follow."""

import numpy as np
from scipy.special import expit

from elsewise.ranking.credit import Disputes
from elsewise.ranking.traces import Numbering, Traces

_PRIOR_WORTH = 0.8  # in standard deviations of the credit: a state is taken to matter until shown otherwise
_PRIOR_WEIGHT = 0.5
_MEMORY, _FORGETTING = 0.96, 0.01
_RECENT = 0.8  # the memory of the running means
_LEAST_NOISE = 0.003
_CAUTION = 0.1
_SUREST = 8.0
_LOGITS_PER_SD = 1.7  # makes the logistic curve follow the normal one
_MUTATED_VISIT = 0.05  # counts toward a state's steps, or a state that is never kept would seem free


class Beliefs:
    """A state's worth is what keeping it adds to an episode with a dispute there, as a share of the policy's gain."""

    def __init__(self, per_step: bool) -> None:
        self.states, self._per_step = Numbering(), per_step
        self._table = np.zeros((6, 0))
        self._episodes = self._variance = 0.0

    def number(self, keys: np.ndarray) -> np.ndarray:
        numbers = self.states(keys)
        self._table = self.states.grown(self._table)
        self._evidence, self._weight, self._disputes, self._steps, self._tries, self.score = self._table
        return numbers

    def count(self, traces: Traces, state: np.ndarray, found: Disputes, chance: np.ndarray) -> None:
        """Take in how often each state is disputed, and the share of an episode's steps that it takes when kept."""
        size, episodes = len(chance), len(traces.lengths)
        self._episodes = _RECENT * self._episodes + episodes
        self._disputes[:] = _RECENT * self._disputes + np.bincount(found.state, minlength=size)
        if self._per_step:
            shares = (traces.steps.kept + _MUTATED_VISIT) / traces.lengths[traces.episode]
            self._steps[:] = _RECENT * self._steps + np.bincount(state, shares, size)
            tries = chance + _MUTATED_VISIT
            self._tries[:] = np.where(self._tries, _RECENT * self._tries + episodes * tries, self._episodes * tries)

    def learn(self, found: Disputes, chance: np.ndarray) -> None:
        """Regress the credit on the luck of the draw, which nothing else in the episode can have caused."""
        luck, spread = found.kept - chance[found.state], (chance * (1 - chance))[found.state]
        # A state's worth depends on which others are kept. So evidence fades, the faster the more of it there is.
        fade = _MEMORY / (1 + _FORGETTING * self._weight)
        self._evidence[:] = fade * self._evidence + np.bincount(found.state, luck * found.credit, len(chance))
        self._weight[:] = fade * self._weight + np.bincount(found.state, luck**2, len(chance))
        variance = spread @ found.credit**2 / (spread.sum() + 1e-12)
        self._variance = _RECENT * (self._variance or variance) + (1 - _RECENT) * variance
        worth, error = self.worth()
        self.score[:] = _RECENT * self.score + (1 - _RECENT) * (worth - _CAUTION * error) * self.rate / self.cost

    @property
    def rate(self) -> np.ndarray:
        """The share of episodes with a dispute in each state."""
        return self._disputes / self._episodes

    @property
    def cost(self) -> np.ndarray:
        return self._steps / self._tries + 1e-6 if self._per_step else np.ones(len(self._steps))

    def worth(self) -> tuple[np.ndarray, np.ndarray]:
        """The estimate and its standard error."""
        weight, noise = self._weight + _PRIOR_WEIGHT, max(np.sqrt(self._variance), _LEAST_NOISE)
        return (self._evidence + _PRIOR_WORTH * noise * _PRIOR_WEIGHT) / weight, noise / np.sqrt(weight)

    def chances(self, allowance: float, temperature: float) -> np.ndarray:
        """The chance that each state is worth its price, at the price that spends `allowance` (Thompson sampling)."""
        worth, error = self.worth()
        cost, sharpness = self.cost, _LOGITS_PER_SD / (error * temperature)
        merit, dearness = worth * sharpness, cost / (self.rate + 1e-4) * sharpness
        low, high = -20.0, 10.0  # the price's logarithm
        for _ in range(14):
            middle = (low + high) / 2
            chance = expit(np.minimum(merit - np.exp(middle) * dearness, _SUREST))
            low, high = (middle, high) if chance @ cost > allowance else (low, middle)
        return chance
