"""How well an episode went after the policy and the default disagreed in a state."""

from typing import NamedTuple

import numpy as np

from elsewise.ranking.traces import Numbering, Traces

_FADE = 0.985
_CRITIC_FADE = 0.95
_CRITIC_MEMORY = 0.85
_RIDGE = 5.0


class Disputes(NamedTuple):
    """One entry for each episode and state in which the two disagreed. Elsewhere a mutation changes nothing."""

    episode: np.ndarray
    state: np.ndarray
    kept: np.ndarray
    credit: np.ndarray


class Critic:
    """The return to come: its mean at that time, plus for each situation a straight line in time."""

    def __init__(self, horizon: int) -> None:
        self._horizon, self._situations = horizon, Numbering()
        self._moments = np.zeros((5, 0))

    def advantages(self, traces: Traces) -> np.ndarray:
        """By how much what followed each step beat the expectation (Schulman et al.'s GAE). Then learns from it."""
        situation = self._situations(traces.steps.situation)
        self._moments = self._situations.grown(self._moments)
        time, rewards = traces.time, traces.steps.reward
        usual = (np.bincount(time, traces.sums_to_the_end(rewards, 1)) / np.bincount(time))[time]
        early = 1 - time / self._horizon
        intercept, slope = self._lines()
        values = usual + intercept[situation] + slope[situation] * early
        following = np.append(values[1:], 0)
        following[traces.last] = 0
        surprises = rewards + following - values

        target = values - usual + traces.sums_to_the_end(surprises, _CRITIC_FADE)
        # An episode counts once in a situation, however long it is stuck there.
        pair = Numbering()(traces.episode * len(intercept) + situation)
        weight = 1 / np.bincount(pair)[pair]
        terms = 1, early, early**2, target, early * target
        self._moments *= _CRITIC_MEMORY
        self._moments += [np.bincount(situation, weight * term, len(intercept)) for term in terms]
        return traces.sums_to_the_end(surprises, _FADE)

    def _lines(self) -> tuple[np.ndarray, np.ndarray]:
        count, x, xx, y, xy = self._moments
        count, xx = count + _RIDGE, xx + _RIDGE
        determinant = count * xx - x * x
        return (xx * y - x * xy) / determinant, (count * xy - x * y) / determinant


def disputes(traces: Traces, state: np.ndarray, advantages: np.ndarray) -> Disputes:
    """Each surprise is credited to a state once, faded by the time since the last dispute there."""
    steps = np.flatnonzero(traces.steps.disputed)
    steps = steps[np.argsort(state[steps].astype(np.min_scalar_type(state.max())), kind="stable")]
    episode, state, advantage = traces.episode[steps], state[steps], advantages[steps]
    first = (np.diff(episode, prepend=-1) != 0) | (np.diff(state, prepend=-1) != 0)
    again = np.flatnonzero(~first)
    advantage[again] *= 1 - _FADE ** (steps[again] - steps[again - 1])
    credit = np.bincount(np.cumsum(first) - 1, advantage)
    return Disputes(episode[first], state[first], traces.steps.kept[steps[first]], credit)
