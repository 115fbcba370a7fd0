"""Mutants of RL Zoo's PPO agents in environments with no fast path, on one core, against stepping those alone.

The abstraction is the fitted one. "Alone" is the bare environment, without even Gymnasium's default wrappers, taking
the actions of a sample of the same episodes.
"""

from collections.abc import Iterator
from typing import Any

import elsewise
import gymnasium as gym
from elsewise.ranking.mutants import sample_suite
from elsewise.ranking.options import Options
from elsewise.ranking.task import calibrate
from elsewise.rollout.engine import Engine, Setup

from benchmarks.authors import data_folder
from benchmarks.baselines import Replay, WatchedEngine, sample_of, seconds_per_step
from benchmarks.measuring import Row, overhead, print_table, timed

EPISODES = {"Acrobot-v1": 1536, "LunarLander-v2": 768, "Pendulum-v1": 1536}


def against_the_environment(name: str, episodes: int) -> str:
    agent = elsewise.load_agent(data_folder() / "zoo" / "ppo" / f"{name}_1")
    with Engine(Setup(agent)) as pilot:
        task = calibrate(pilot, Options(episodes=episodes, mutation_rate=0.2), 0)

    def work() -> WatchedEngine:
        with WatchedEngine(task.setup) as engine:
            _ = sample_suite(engine, task, 0).spectrum
        return engine

    engine, seconds = timed(work)
    env: Any = agent.make_env().unwrapped

    def alone(replay: Replay) -> None:
        env.reset(seed=replay.seed)
        for action in replay.actions:
            env.step(action)

    replays = sample_of(engine, engine.jobs, 32)
    if isinstance(env.action_space, gym.spaces.Discrete):
        replays = [each._replace(actions=list(map(int, each.actions))) for each in replays]
    steps = engine.jobs[0].steps
    return overhead(seconds, seconds_per_step(alone, replays * 8) * steps, steps)


def rows() -> Iterator[Row]:
    for name, episodes in EPISODES.items():
        case = f"{name.partition('-')[0]}, {episodes:,} mutants, against the environment alone"
        yield case, against_the_environment(name, episodes), "at most 1.3 times"


if __name__ == "__main__":
    print_table(rows())
