"""Gymnasium wrappers that saved agents need and no installed library offers by name."""

import gymnasium as gym
import numpy as np


class FloatObservation(gym.wrappers.DtypeObservation):
    """Observations as float32. Stable-Baselines3 would otherwise store normalised RAM as bytes again."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env, np.float32)


class HideVelocity(gym.ObservationWrapper):
    """Sets some entries to zero, as RL Zoo's `NoVel` environments do."""

    def __init__(self, env: gym.Env, entries: list[int]) -> None:
        super().__init__(env)
        self.entries = entries

    def observation(self, observation: np.ndarray) -> np.ndarray:
        observation = observation.copy()
        observation[self.entries] = 0
        return observation
