"""A policy together with the environment that it plays."""

from collections.abc import Callable
from dataclasses import dataclass

import gymnasium as gym

from elsewise.agents.policy import Policy


@dataclass(frozen=True)
class Agent:
    name: str
    policy: Policy
    env_name: str
    make_env: Callable[[], gym.Env]
    """Builds one environment with its wrappers. Its rewards and episode ends are the game's own."""
    notes: tuple[str, ...] = ()
    """What loading applied (statistics, frame stacks, wrappers), in words for the user."""
