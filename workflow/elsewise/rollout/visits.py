"""Which states each lane visited, and whether the policy was kept there."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from elsewise.rollout.loop import Recorder, Step


class Visits(NamedTuple):
    """One entry per lane and state that it visited, sorted by lane."""

    keys: np.ndarray
    per_lane: np.ndarray
    """How many entries each lane has."""
    state: np.ndarray
    """An index into `keys`."""
    kept: np.ndarray

    def lanes(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.per_lane)), self.per_lane)


class VisitLog(Recorder):
    def __init__(self) -> None:
        self._steps: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def decided(self, step: Step) -> None:
        self._steps.append((step.lanes, step.keys, step.acts))

    def result(self, seeds: np.ndarray) -> Visits:
        return visits_of(len(seeds), *self._joined())

    def _joined(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each step's lane and state number, the states' keys, and whether the policy acted at each step."""
        lanes, keys, acts = (np.concatenate(column) for column in zip(*self._steps, strict=True))
        states, distinct = pd.factorize(keys, size_hint=4096)
        return lanes, states, distinct, acts


def visits_of(lane_count: int, lanes: np.ndarray, states: np.ndarray, keys: np.ndarray, acts: np.ndarray) -> Visits:
    # One sort of packed integers finds the distinct (lane, state) pairs. 32 bits sort twice as fast.
    shift = len(keys).bit_length() + 1
    packed: np.ndarray = lanes.astype(np.int32 if lane_count << shift < 1 << 31 else np.int64)
    packed <<= shift - 1
    np.bitwise_or(packed, states, out=packed, casting="unsafe")
    packed <<= 1
    packed |= acts
    packed.sort()
    packed = packed[np.concatenate([[True], packed[1:] != packed[:-1]])]
    state = ((packed & ((1 << shift) - 1)) >> 1).astype(np.min_scalar_type(len(keys)))
    return Visits(keys, np.bincount(packed >> shift, minlength=lane_count), state, (packed & 1).astype(bool))
