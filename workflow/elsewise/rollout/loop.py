"""The one episode loop. Mutants, pruned policies and evaluation differ only in their gate.

A lane is one episode under one rule, and a world is one running simulation. Where the simulator can fork, lanes with
the same seed share a world until they first act differently.
"""

from typing import Any, NamedTuple

import numpy as np

from elsewise.errors import InputError
from elsewise.rollout.defaults import DefaultActions, rows_differ, where_rows
from elsewise.rollout.gates import Gate
from elsewise.rollout.minds import EVERY_ROW, Mind, Rows
from elsewise.rollout.simulators.base import Simulator

LONGEST_EPISODE = 100_000


class Step(NamedTuple):
    """One step of the lanes still running. `keys` and `acts` are per lane; index the others with `worlds`."""

    number: int
    lanes: np.ndarray
    worlds: Rows
    keys: np.ndarray
    acts: np.ndarray
    policy_actions: np.ndarray
    default_actions: np.ndarray


class Recorder:
    """Keeps what a caller needs of one block, beyond its outcomes."""

    asks_everywhere = False
    """Whether `policy_actions` must hold the policy's choice also where the default acts."""

    def before_decision(self, mind: Mind) -> None:
        pass

    def decided(self, step: Step) -> None:
        pass

    def rewarded(self, rewards: np.ndarray) -> None:
        """One per lane of the last step."""

    def result(self, seeds: np.ndarray) -> Any:
        return None


class Outcomes(NamedTuple):
    """One entry per lane."""

    returns: np.ndarray
    steps: np.ndarray
    policy_steps: np.ndarray


def play_block(
    simulator: Simulator, mind: Mind, default: Any, max_steps: int | None, seeds: np.ndarray, gate: Gate, log: Recorder
) -> Outcomes:
    count = len(seeds)
    outcomes = Outcomes(np.zeros(count), np.zeros(count, np.int64), np.zeros(count, np.int64))
    lanes, returns, policy_steps = np.arange(count), np.zeros(count), np.zeros(count, np.int64)
    worlds: Any = EVERY_ROW
    if simulator.can_fork and len(np.unique(seeds)) < count:
        seeds, worlds = np.unique(seeds, return_inverse=True)
    simulator.reset(seeds)
    mind.reset(seeds)
    defaults = DefaultActions(default, simulator.env.action_space, seeds)

    def select(rows: np.ndarray) -> None:
        for part in (simulator, mind, defaults):
            part.select(rows)

    for number in range(max_steps or LONGEST_EPISODE):
        world_keys = mind.look()
        keys = world_keys[worlds]
        acts = gate(lanes, keys)
        wanted = acts if worlds is EVERY_ROW else _any_lane(acts, worlds, len(world_keys))
        log.before_decision(mind)
        default_actions = defaults.propose(number, mind.observation_keys)
        policy_actions = default_actions.copy()
        asked = EVERY_ROW if log.asks_everywhere or wanted.all() else np.flatnonzero(wanted)
        if (answers := mind.decide(number, asked)) is not None:
            policy_actions[asked] = answers
        log.decided(Step(number, lanes, worlds, keys, acts, policy_actions, default_actions))

        actions = where_rows(wanted, policy_actions, default_actions)
        if worlds is not EVERY_ROW:
            leaving = ~acts & rows_differ(actions, default_actions)[worlds]
            if leaving.any():  # these lanes take the default in a copy of their world
                forked, copies = np.unique(worlds[leaving], return_inverse=True)
                worlds = worlds.copy()
                worlds[leaving] = len(actions) + copies
                select(np.concatenate([np.arange(len(actions)), forked]))
                actions = np.concatenate([actions, default_actions[forked]])
        defaults.played(actions)
        rewards, ended = simulator.step(actions)
        log.rewarded(rewards[worlds])
        returns += rewards[worlds]
        policy_steps += acts

        if number + 1 == max_steps:
            ended = np.ones_like(ended)
        if ended.any():
            over, going = np.flatnonzero(ended[worlds]), np.flatnonzero(~ended[worlds])
            outcomes.returns[lanes[over]], outcomes.policy_steps[lanes[over]] = returns[over], policy_steps[over]
            outcomes.steps[lanes[over]] = number + 1
            if not len(going):
                break
            lanes, returns, policy_steps = lanes[going], returns[going], policy_steps[going]
            if worlds is not EVERY_ROW:
                worlds = (np.cumsum(~ended) - 1)[worlds[going]]
            select(np.flatnonzero(~ended))
    else:
        raise InputError(f"an episode had not ended after {LONGEST_EPISODE:,} steps: set max_steps (--max-steps)")
    if not np.isfinite(outcomes.returns).all():
        raise InputError("the environment gave NaN or infinity as a reward")
    return outcomes


def _any_lane(flags: np.ndarray, worlds: np.ndarray, world_count: int) -> np.ndarray:
    return np.bincount(worlds, weights=flags, minlength=world_count) > 0
