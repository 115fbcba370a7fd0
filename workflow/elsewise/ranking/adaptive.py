"""The adaptive method: how its episodes are spent, and the ranking that comes of them."""

import numpy as np
import pandas as pd

from elsewise.errors import InputError
from elsewise.ranking.ranking import Ranking, by_score
from elsewise.ranking.search import Search
from elsewise.ranking.task import Task
from elsewise.rollout.engine import Engine
from elsewise.rollout.randomness import Stream, episode_seeds

_LEAST_EPISODES = 16
_ROUNDS_PER_ROOT = 0.7
_SMALLEST_ROUND = 16
_RAMP = 0.85  # the share of the rounds after which the goal stays at its last value
_CHECK_AT = 0.9
_FLOOR = 2e-4


def rank_adaptively(engine: Engine, task: Task, seed: int, method: str, economise: str, also: np.ndarray) -> Ranking:
    """`economise` is `states` or `steps`. States in `also` that it never meets are ranked too, with a score of 0."""
    if task.episodes < _LEAST_EPISODES:
        raise InputError(f"{method} needs at least {_LEAST_EPISODES} episodes, and has {task.episodes}")
    few = int(np.clip(task.episodes // 100, min(task.episodes // 16, 8), 1000))
    seeds = episode_seeds(seed, Stream.RANK, task.episodes)
    pairs = seeds[5 * few :][: (task.episodes - 5 * few) // 2 * 2].reshape(-1, 2)
    count = max(2, min(int(_ROUNDS_PER_ROOT * task.episodes**0.5), pairs.size // _SMALLEST_ROUND))
    rounds, spent = np.array_split(pairs, count), 5 * few + pairs.size

    brittle = False
    with engine.showing(method, spent):
        search = Search(engine, economise == "steps", seeds[: 2 * few])
        for number, part in enumerate(rounds):
            if number == int(_CHECK_AT * count) and (brittle := search.has_failed(seeds[2 * few : 3 * few])):
                search.watch_policy(np.concatenate(rounds[number:]).ravel())
                break
            search.play(part, min(1, (number + 1) / count / _RAMP))
    return Ranking(_table(search, brittle, method, seed, also), spent)


def _table(search: Search, brittle: bool, method: str, seed: int, also: np.ndarray) -> pd.DataFrame:
    """The policy's own disputes come before states that seem useless, since a chain counts only once it is whole.

    Where any mutation strays into states never met, only the policy's own paths can be kept, so those come first.
    """
    states = search.beliefs.states
    states(also)
    score, own = states.grown(search.beliefs.score), states.grown(search.own_disputes)
    least = score.max() + own if brittle else _FLOOR * own
    score = np.where(own > 0, np.maximum(score, least), score)
    effect, error = search.effects.estimates()
    return by_score(method, states.keys, score, seed, effect=effect, effect_se=error)
