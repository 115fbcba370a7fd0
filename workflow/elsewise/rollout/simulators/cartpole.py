"""CartPole through Gymnasium's own vector environment, started from the plain environment's resets."""

from functools import lru_cache
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.envs.classic_control.cartpole import CartPoleEnv, CartPoleVectorEnv

from elsewise.rollout.simulators.base import Simulator, is_bare

_PHYSICS = [
    *("gravity", "masscart", "masspole", "total_mass", "length", "polemass_length", "force_mag", "tau"),
    *("kinematics_integrator", "theta_threshold_radians", "x_threshold", "_sutton_barto_reward"),
]


class _CheckedAlready:
    """Stands in for an action space of the block's changing size. The loop has checked the actions."""

    def contains(self, actions: np.ndarray) -> bool:
        return True


class CartPoleSimulator(Simulator):
    block_size = 4096
    step_budget = 8_000_000
    can_fork = True

    @staticmethod
    def fits(env: gym.Env) -> bool:
        return is_bare(env) and type(env.unwrapped) is CartPoleEnv

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self._vector = cast(Any, CartPoleVectorEnv(max_episode_steps=np.iinfo(np.int32).max))
        self._vector.action_space = _CheckedAlready()
        for name in _PHYSICS:
            setattr(self._vector, name, getattr(env.unwrapped, name))
        self._start = lru_cache(self.block_size)(self._ask_start)  # a sweep replays the same few seeds

    def _ask_start(self, seed: int) -> np.ndarray:
        plain: Any = self.env.unwrapped
        plain.reset(seed=seed)
        return plain.state

    def reset(self, seeds: np.ndarray) -> None:
        self._hold(np.array([self._start(seed) for seed in seeds.tolist()]).T.copy())

    def observe(self) -> np.ndarray:
        return self._vector.state.T.astype(np.float32, order="C")

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        _, rewards, terminated, _, _ = self._vector.step(actions)
        return rewards, terminated

    def select(self, rows: np.ndarray) -> None:
        self._hold(self._vector.state.take(rows, axis=1))

    def _hold(self, state: np.ndarray) -> None:
        self._vector.state = state
        self._vector.steps = np.zeros(state.shape[1], np.int32)
        self._vector.prev_done = np.zeros(state.shape[1], bool)
