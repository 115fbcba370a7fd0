"""What each episode says about each state: the places where keeping the policy made any difference."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from elsewise.rollout.checked_policy import ACTION_TOLERANCE
from elsewise.rollout.defaults import rows_differ
from elsewise.rollout.loop import Recorder, Step


class Contrasts(NamedTuple):
    keys: np.ndarray
    steps: np.ndarray
    """Per key, the steps spent in that state."""
    lane: np.ndarray
    """This and the rest have an entry for each lane and state in which the policy and the default ever disagreed."""
    state: np.ndarray
    kept: np.ndarray


class ContrastLog(Recorder):
    asks_everywhere = True

    def __init__(self) -> None:
        self._steps: list[tuple[np.ndarray, ...]] = []

    def decided(self, step: Step) -> None:
        tolerance = ACTION_TOLERANCE if step.policy_actions.dtype.kind == "f" else 0
        differs = rows_differ(step.policy_actions, step.default_actions, tolerance)[step.worlds]
        self._steps.append((step.lanes, step.keys, step.acts, differs))

    def result(self, seeds: np.ndarray) -> Contrasts:
        lanes, keys, acts, differs = (np.concatenate(column) for column in zip(*self._steps, strict=True))
        states, distinct = pd.factorize(keys)
        pairs, kept = np.divmod(pd.unique(((lanes * len(distinct) + states) * 2 + acts)[differs]), 2)
        return Contrasts(distinct, np.bincount(states), *np.divmod(pairs, len(distinct)), kept.astype(bool))
