"""The back end for any environment: one instance per world."""

from collections.abc import Callable
from copy import copy
from typing import Any

import gymnasium as gym
import numpy as np

from elsewise.agents.policy import Batch, stack
from elsewise.errors import InputError
from elsewise.rollout.simulators.base import ATARI_STEPS, Simulator, class_name, is_atari, is_bare, read_game

_CLASSIC = "gymnasium.envs.classic_control."
# Their `step` rebinds `state` and draws no random number, so a shallow copy is a fork.
_COPYABLE = {
    _CLASSIC + "acrobot.AcrobotEnv",
    _CLASSIC + "continuous_mountain_car.Continuous_MountainCarEnv",
    _CLASSIC + "mountain_car.MountainCarEnv",
    _CLASSIC + "pendulum.PendulumEnv",
}


class PlainSimulator(Simulator):
    def __init__(self, env: gym.Env, make_env: Callable[[], gym.Env]) -> None:
        super().__init__(env)
        self._make_env = make_env
        self._bare = is_bare(env)
        self.can_fork = self._bare and class_name(env) in _COPYABLE and not vars(env.unwrapped).get("torque_noise_max")
        has_pictures = gym.spaces.flatdim(env.observation_space) > 2000 if env.observation_space.shape else False
        self.block_size = 32 if has_pictures else 256
        self.step_budget = 100_000 if has_pictures else 1_000_000 if self.can_fork else 600_000
        if is_atari(env):  # each instance and each reset loads the ROM
            self.block_size, self.step_budget, self.default_max_steps = 16, 40_000, ATARI_STEPS
        self._instances: list[gym.Env] = []
        self._worlds: list[gym.Env] = []
        self._observations: Any = []

    def reset(self, seeds: np.ndarray) -> None:
        while len(self._instances) < len(seeds):
            env = self._make_env()
            if env.unwrapped is self.env.unwrapped:
                raise InputError("the environment factory returned the same instance twice: it must build a new one")
            self._instances.append(env.unwrapped if self._bare else env)
        self._worlds = self._instances[: len(seeds)]
        self._observations = [env.reset(seed=seed)[0] for env, seed in zip(self._worlds, seeds.tolist(), strict=True)]

    def observe(self) -> Batch:
        return stack(self._observations)

    def read(self, source: str) -> np.ndarray:
        return np.array([read_game(env, source) for env in self._worlds])

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # A copy, since some environments clip the action in place.
        each = actions.tolist() if isinstance(self.env.action_space, gym.spaces.Discrete) else actions.copy()
        outcomes = [env.step(action) for env, action in zip(self._worlds, each, strict=True)]
        self._observations, rewards, terminated, truncated, _ = zip(*outcomes, strict=True)
        return np.array(rewards, float).reshape(len(rewards)), np.logical_or(terminated, truncated)

    def select(self, rows: np.ndarray) -> None:
        worlds, taken = [], set()
        for row in rows.tolist():
            worlds.append(copy(self._worlds[row]) if row in taken else self._worlds[row])
            taken.add(row)
        self._worlds = worlds
        self._observations = [self._observations[row] for row in rows.tolist()]
