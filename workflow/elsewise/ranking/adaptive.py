"""The adaptive method: sample mutants near the frontier of pruning."""

import numpy as np

from elsewise.ranking.contrasts import ContrastLog
from elsewise.ranking.ranking import Ranking, by_score
from elsewise.ranking.task import Task
from elsewise.rollout.engine import Engine
from elsewise.rollout.gates import KeyIndex, RandomGate
from elsewise.rollout.randomness import Purpose, Stream, episode_seeds, salts


def rank_adaptively(engine: Engine, task: Task, seed: int, method: str, economise: str, also: np.ndarray) -> Ranking:
    index, weight = KeyIndex(also), np.zeros(len(also) + 1)
    for seeds in np.array_split(episode_seeds(seed, Stream.RANK, task.episodes), max(1, task.episodes // 200)):
        keep = np.clip(1 / (1 + np.exp(-weight)), 0.03, 0.97)
        played = engine.play(seeds, RandomGate(salts(seeds, Purpose.MUTATION), keep, index), ContrastLog)
        merit = (played.returns - played.returns.mean()) / (played.returns.std() or 1)
        start = 0
        for block in played.records:
            state = index(block.keys)[block.state]
            push = np.bincount(state, merit[start + block.lane] * (block.kept - keep[state]), len(weight))
            weight += push / np.sqrt(1 + np.bincount(state, (keep * (1 - keep))[state], len(weight)))
            start += block.lane.max(initial=-1) + 1
    return Ranking(by_score(method, also, weight[:-1], seed), task.episodes)
