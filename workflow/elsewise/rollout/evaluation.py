"""The returns of fixed policies: the original, the default alone, and pruned ones."""

from dataclasses import replace

import numpy as np

from elsewise.errors import InputError
from elsewise.rollout.engine import Engine, Played
from elsewise.rollout.gates import ConstantGate, TopGate
from elsewise.rollout.loop import Outcomes


def ending(engine: Engine, seeds: np.ndarray) -> int:
    """A limit on steps for an environment that has none, where the default alone might never end an episode."""
    engine.play(seeds[:1], ConstantGate(True))  # one episode finds out soonest that the policy never ends one
    return max(200, 4 * int(engine.play(seeds, ConstantGate(True)).steps.max()))


def play_alone(engine: Engine, seeds: np.ndarray) -> tuple[Played, Played]:
    """The policy's episodes, and the default's."""
    if engine.max_steps is None:
        with engine.under(replace(engine.setup, max_steps=ending(engine, seeds))) as limited:
            return play_alone(limited, seeds)
    return engine.play(seeds, ConstantGate(True)), engine.play(seeds, ConstantGate(False))


def play_pruned(
    engine: Engine, orders: list[np.ndarray], order: np.ndarray, size: np.ndarray, seeds: np.ndarray
) -> Outcomes:
    """Policy i keeps the first `size[i]` states of `orders[order[i]]`. Each array is (policies, seeds)."""
    gate = TopGate.of(orders, np.tile(order, len(seeds)), np.tile(size, len(seeds)))
    played = engine.play(np.repeat(seeds, len(size)), gate, together=len(size))
    return Outcomes(*(column.reshape(len(seeds), len(size)).T for column in played[:3]))


def require_gain(policy_returns: np.ndarray, default_returns: np.ndarray) -> None:
    """Performance is a share of the policy's gain over the default, so there must be one beyond noise."""
    gains = policy_returns - default_returns
    if gains.mean() <= 2 * gains.std() / np.sqrt(len(gains)):
        raise InputError(
            f"the policy is no better than the default action (mean returns {policy_returns.mean():.4g} and "
            f"{default_returns.mean():.4g} over {len(gains)} episodes), so there is nothing to rank"
        )
