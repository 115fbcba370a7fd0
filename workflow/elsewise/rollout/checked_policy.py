"""A policy whose answers are checked, so that a faulty one gives a clear error and never a wrong result."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from elsewise.agents.policy import Batch, FunctionPolicy, Policy
from elsewise.errors import InputError
from elsewise.rollout.defaults import action_bounds

_ASKED_TWICE = 2000  # enough observations to catch a function that explores in 1% of steps
ACTION_TOLERANCE = 1e-5


class CheckedPolicy:
    def __init__(self, policy: Policy, space: gym.Space) -> None:
        self.policy: Any = policy
        self._space = space
        self._low, self._high = action_bounds(space)
        self._to_ask_twice = _ASKED_TWICE if isinstance(policy, FunctionPolicy) else 0

    def step(self, observations: Batch, state: Batch | None, random: np.ndarray) -> tuple[np.ndarray, Batch | None]:
        answer, next_state = guarded(self.policy.step, observations, state, random)
        actions = self._as_actions(answer, len(random))
        if self._to_ask_twice > 0:
            self._to_ask_twice -= len(random)
            again = self._as_actions(guarded(self.policy.step, observations, state, random)[0], len(random))
            if not np.allclose(actions, again, rtol=0, atol=ACTION_TOLERANCE):
                raise InputError(
                    "the policy answered differently when asked twice about the same observations: a policy that "
                    "samples or remembers must implement the elsewise.Policy protocol"
                )
        return actions, next_state

    def probabilities(self, observations: Batch) -> np.ndarray:
        chances = np.asarray(guarded(self.policy.probabilities, observations))
        if np.isnan(chances).any():
            raise InputError("the policy returned NaN as an action's probability")
        if chances.shape[1:] != (self._high + 1,) or np.abs(chances.sum(axis=1) - 1).max() > 1e-3:
            raise InputError(f"the policy must give one probability per action of {self._space}, with a sum of 1")
        return chances

    def _as_actions(self, answer: Any, count: int) -> np.ndarray:
        actions = np.asarray(answer)
        shape = (count, *self._low.shape)
        if actions.dtype.kind not in "biuf" or actions.shape[:1] != (count,) or actions.size != count * self._low.size:
            raise InputError(
                f"given {count} observations, the policy must return numbers of shape {shape} for {self._space}, "
                f"but it returned {actions.dtype} of shape {actions.shape}"
            )
        if actions.dtype.kind == "f" and not np.isfinite(actions).all():
            raise InputError("the policy returned NaN or infinity as an action")
        typed = actions.reshape(shape).astype(self._low.dtype)
        if not isinstance(self._space, gym.spaces.Box):
            outside = (typed < self._low) | (typed > self._high) | (typed != actions.reshape(shape))
            if outside.any():
                raise InputError(f"the policy returned {actions.reshape(shape)[outside][0]}, not in {self._space}")
        return typed


def guarded(method: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return method(*arguments)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the policy raised {type(error).__name__}: {error}") from error
