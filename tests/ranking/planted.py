"""A corridor whose decisive places are known. The policy always plays 1, and the default 0."""

import gymnasium as gym
import numpy as np


class Corridor(gym.Env):
    """The return is `payoff(kept)` plus noise, where `kept[place]` says whether action 1 was played there."""

    def __init__(self, length, payoff, noise=0.0):
        self.observation_space, self.action_space = gym.spaces.Discrete(length + 1), gym.spaces.Discrete(2)
        self.length, self.payoff, self.noise = length, payoff, noise

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.kept = []
        return 0, {}

    def step(self, action):
        self.kept.append(action)
        over = len(self.kept) == self.length
        reward = self.payoff(self.kept) + self.noise * self.np_random.normal() if over else 0.0
        return len(self.kept), reward, over, False, {}


def always_one(observations):
    return np.ones(len(observations), int)


def corridor(length, payoff, noise=0.0, **options):
    """Arguments for `elsewise.rank`. A state's key is its place."""
    defaults = {"abstraction": lambda places: places, "default": 0, "mutation_rate": 0.3, "test_episodes": 20}
    return {"agent": always_one, "env": lambda: Corridor(length, payoff, noise), "cores": 1, **defaults, **options}


def balance(observations):
    """Keeps CartPole's pole up for hundreds of steps."""
    return (observations @ np.array([0.1, 0.5, 10, 2]) > 0).astype(int)


def cells(observations):
    return np.abs(np.round(observations * np.array([1, 10, 25, 10]))).astype(int)


CARTPOLE = {"agent": balance, "env": "CartPole-v1", "abstraction": cells, "max_steps": 60, "mutation_rate": 0.4}
