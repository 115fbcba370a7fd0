"""The ranking paper's own agents, built from their weights in the folder of outside data."""

import os
from collections import OrderedDict
from pathlib import Path

import numpy as np
from elsewise.agents.policy import SamplingPolicy

MINIGRID = "MiniGrid-SimpleCrossingS9N1-v0"
PROTOCOLS = {
    "cartpole": {"abstraction": "cartpole", "max_steps": 200, "mutation_rate": 0.4, "threshold": 200},
    "minigrid": {"abstraction": "exact", "mutation_rate": 0.2, "threshold": 0.8},
}
ENVIRONMENTS = {"cartpole": "CartPole-v1", "minigrid": MINIGRID}


def data_folder():
    if "ELSEWISE_TEST_DATA" not in os.environ:
        raise SystemExit("set ELSEWISE_TEST_DATA to the folder of outside data")
    return Path(os.environ["ELSEWISE_TEST_DATA"])


def weights_of(task):
    return dict(np.load(data_folder() / "ranking-paper" / f"{task}.npz"))


class CartPolePolicy:
    """The largest advantage wins, but for a random action in 1% of steps."""

    draws = 1

    def __init__(self):
        weights = weights_of("cartpole")
        self.first = np.vstack([weights["fc.weight"].T, weights["fc.bias"]])
        self.second, self.bias = weights["fc_adv.weight"].T.copy(), weights["fc_adv.bias"]
        self.zeros = np.zeros((256, self.first.shape[1]), np.float32)

    def initial_state(self, episodes):
        return None

    def action_values(self, observations, state):
        inputs = np.ones((len(observations), 5), np.float32)
        inputs[:, :4] = observations
        values = np.empty((len(inputs), 2), np.float32)
        for start in range(0, len(inputs), 256):  # so that the hidden layer stays in the cache
            hidden = inputs[start : start + 256] @ self.first
            np.maximum(hidden, self.zeros[: len(hidden)], out=hidden)
            np.matmul(hidden, self.second, out=values[start : start + 256])
        return values + self.bias

    def step(self, observations, state, random):
        values, draw = self.action_values(observations, state), random[:, 0]
        return np.where(draw < 0.01, draw < 0.005, values[:, 1] > values[:, 0]), None


def cartpole_network():
    """From observations to advantages."""
    import torch
    from torch import nn

    weights = {name: torch.tensor(array) for name, array in weights_of("cartpole").items()}
    width = len(weights["fc.bias"])
    network = nn.Sequential(OrderedDict(fc=nn.Linear(4, width), relu=nn.ReLU(), fc_adv=nn.Linear(width, 2)))
    network.load_state_dict({name: weights[name] for name in network.state_dict()})
    return network.requires_grad_(False)


def minigrid_network():
    """From views as floats, channels first, to logits."""
    import torch
    from torch import nn

    network = nn.Module()
    network.image_conv = nn.Sequential(
        *(nn.Conv2d(3, 16, 2), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(16, 32, 2), nn.ReLU(), nn.Conv2d(32, 64, 2)),
        *(nn.ReLU(), nn.Flatten()),
    )
    network.actor = nn.Sequential(nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 7))
    weights = {name: torch.tensor(array) for name, array in weights_of("minigrid").items() if "critic" not in name}
    network.load_state_dict(weights)
    return nn.Sequential(network.image_conv, network.actor).requires_grad_(False)


def minigrid_policy():
    import torch

    network = minigrid_network()

    def probabilities(observations):
        return network(torch.from_numpy(observations["image"]).float().permute(0, 3, 1, 2)).softmax(1).numpy()

    return SamplingPolicy(probabilities)


def policy_of(task):
    return CartPolePolicy() if task == "cartpole" else minigrid_policy()
