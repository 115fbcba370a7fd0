"""Six squares, each with one action that moves on. Any other ends the episode."""

import gymnasium as gym
import numpy as np

WAY = np.array([0, 0, 1, 1, 0, 0])
NAMES = ['</script><img src=x onerror="document.title=1">', "=<b>bold</b> & $x_1$"]


class Corridor(gym.Env):
    observation_space = gym.spaces.Box(0, 6, (2,))
    action_space = gym.spaces.Discrete(2)
    feature_names = NAMES

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.square = 0
        return self.look(), {}

    def step(self, action):
        moved = bool(action == WAY[self.square])
        self.square += moved
        return self.look(), float(moved), not moved or self.square == len(WAY), False, {}

    def look(self):
        return np.array([self.square, self.square % 2], np.float32)


def policy(observations):
    return WAY[np.minimum(observations[:, 0].astype(int), len(WAY) - 1)]


if "Corridor-v0" not in gym.registry:
    gym.register("Corridor-v0", Corridor, max_episode_steps=10)
