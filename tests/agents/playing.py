"""Toy environments, and Stable-Baselines3's own way of playing as the oracle."""

import copy
import zipfile

import gymnasium as gym
import numpy as np
import torch
import yaml
from elsewise.agents.policy import stack
from gymnasium import spaces

NO_RANDOM = np.empty((1, 0))
VECTOR = spaces.Box(-3, 3, (5,))
IMAGE = spaces.Box(0, 255, (36, 40, 3), np.uint8)
OBSERVATIONS = {
    "vector": VECTOR,
    "matrix": spaces.Box(-3, 3, (2, 3), np.float64),
    "image": IMAGE,
    "channels-first": spaces.Box(0, 255, (1, 36, 40), np.uint8),
    "discrete": spaces.Discrete(7),
    "multi-discrete": spaces.MultiDiscrete([3, 4]),
    "multi-binary": spaces.MultiBinary(4),
    "dict": spaces.Dict([("z", VECTOR), ("a", spaces.Discrete(3)), ("m", spaces.MultiDiscrete([2, 3]))]),
    "dict-of-boxes": spaces.Dict({"vector": VECTOR, "image": IMAGE}),
}
ACTIONS = {
    "discrete": spaces.Discrete(4),
    "multi-discrete": spaces.MultiDiscrete([3, 2, 4]),
    "multi-binary": spaces.MultiBinary(3),
    "continuous": spaces.Box(np.float32([-1, 0]), np.float32([0.25, 3])),
}


class Noise(gym.Env):
    """Seeded random observations, for 12 steps."""

    def __init__(self, observations="vector", actions="discrete"):
        self.observation_space = copy.deepcopy(OBSERVATIONS[observations])
        self.source = copy.deepcopy(self.observation_space)  # VecNormalize edits the other in place
        self.action_space = ACTIONS[actions]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.source.seed(int(self.np_random.integers(1000)))
        self.steps = 0
        return self.source.sample(), {}

    def step(self, action):
        self.steps += 1
        return self.source.sample(), 1.0, self.steps >= 12, False, {}


NOISE = "Noise-v0"
gym.register(NOISE, Noise, disable_env_checker=True)


def shake(model):
    """Untrained outputs are nearly constant. Make the actions depend on the observation."""
    generator = torch.Generator().manual_seed(0)
    for tensor in model.policy.parameters():
        scale = 1.2 / np.sqrt(tensor[0].numel()) if tensor.ndim > 1 else 0.1
        tensor.data = torch.randn(tensor.shape, generator=generator) * scale
    return model


def write_zoo_folder(folder, model, env, config=None, env_kwargs=None):
    stem = env.replace("/", "-").replace(":", "-")
    (folder / stem).mkdir(parents=True)
    model.save(folder / f"{stem}.zip")
    (folder / stem / "args.yml").write_text(yaml.dump({"algo": "ppo", "env": env, "env_kwargs": env_kwargs}))
    (folder / stem / "config.yml").write_text(yaml.dump({"n_envs": 1, **(config or {})}))
    if statistics := model.get_vec_normalize_env():
        statistics.save(folder / stem / "vecnormalize.pkl")
    return folder


def rewrite_zip(path, **changes):
    """Apply a function to each named member's bytes. `policy_pth` stands for policy.pth."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, changes.get(name.replace(".", "_"), bytes)(content))


def play(agent, seed, most_steps=10_000, env=None):
    """One episode's actions and return."""
    env = env or agent.make_env()
    observation, _ = env.reset(seed=seed)
    state, actions, total = agent.policy.initial_state(1), [], 0.0
    for _ in range(most_steps):
        action, state = agent.policy.step(stack([observation]), state, NO_RANDOM)
        assert action.shape == (1, *env.action_space.shape)
        observation, reward, terminated, truncated, _ = env.step(action[0])
        actions.append(action[0])
        total += reward
        if terminated or truncated:
            break
    return np.array(actions), total


def assert_plays_as_sb3(agent, model, vec_env, seeds=(0, 1), most_steps=200):
    """`predict`, on the VecEnv of training driven by the agent's actions, chooses those same actions."""
    env, seen = agent.make_env(), []
    for seed in seeds:
        ours, _ = play(agent, seed, most_steps, env)
        vec_env.seed(seed)
        observations, state, theirs = vec_env.reset(), None, []
        for action in ours:
            predicted, state = model.predict(observations, state, deterministic=True)
            theirs.append(predicted[0])
            observations = vec_env.step(action[None])[0]
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=2e-5)
        seen.append(ours)
    return np.concatenate(seen)
