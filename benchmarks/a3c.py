"""The recurrent pixel agents of greydanus/baby-a3c as a `Policy`, from their weights in the folder of outside data."""

from pathlib import Path

import ale_py
import gymnasium as gym
import numpy as np
import torch
from elsewise.agents.policy import sample_actions
from PIL import Image
from torch.nn import functional

gym.register_envs(ale_py)


def a3c_environment(game: str) -> gym.Env:
    return gym.make(f"ALE/{game.title()}-v5", frameskip=(2, 5), repeat_action_probability=0.0)


def _prepared(screen: np.ndarray) -> np.ndarray:
    field = screen[35:195]
    brightness = field[..., 0].astype(np.float32) + field[..., 1] + field[..., 2]
    brightness -= brightness.min()
    stretched = (brightness * (255 / max(brightness.max(), 1)) + 0.5).astype(np.uint8)
    return np.asarray(Image.fromarray(stretched).resize((80, 80), Image.Resampling.BILINEAR))


class A3cPolicy:
    draws = 1

    def __init__(self, weights: Path) -> None:
        self.weights = {name: torch.from_numpy(array) for name, array in np.load(weights).items()}

    def initial_state(self, episodes: int) -> np.ndarray:
        return np.zeros((episodes, 256), np.float32)

    def step(self, observations: np.ndarray, state: np.ndarray, random: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = self.weights
        x = torch.from_numpy(np.array([_prepared(screen) for screen in observations]))[:, None] / 255
        for layer in ("conv1", "conv2", "conv3", "conv4"):
            x = functional.elu(functional.conv2d(x, weights[f"{layer}.weight"], weights[f"{layer}.bias"], 2, 1))
        gru = (weights[f"gru.{name}"] for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh"))
        hidden = torch.gru_cell(x.flatten(1), torch.from_numpy(state), *gru)
        logits = functional.linear(hidden, weights["actor_linear.weight"], weights["actor_linear.bias"])
        return sample_actions(logits.softmax(1).numpy(), random[:, 0]), hidden.numpy()
