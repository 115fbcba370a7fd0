"""A sweep: the return of a ranking's pruned policies, by size.

Sizes and a portfolio's members are chosen on one set of seeds and reported on another, both apart from the ranking's.
"""

import numpy as np
import pandas as pd

from elsewise.pruning.measures import measure
from elsewise.ranking.ranking import Ranking
from elsewise.rollout.engine import Engine
from elsewise.rollout.evaluation import play_pruned, require_gain
from elsewise.rollout.gates import ALL_STATES
from elsewise.rollout.randomness import Stream, episode_seeds

LEVELS = (0.5, 0.9)
_RESOLUTION = 1.05  # a crossing is refined until it is known within this factor


def sweep(engine: Engine, method: str, ranking: Ranking, states_seen: int, episodes: int, seed: int) -> pd.DataFrame:
    """The curve: one row per size. `states_seen` is the standard suite's count, which no pruned policy exceeds."""
    members = ranking.orders() or {method: np.empty(0, np.int64)}
    orders = [order[:states_seen] for order in members.values()]
    fast = engine.simulator.is_fast
    grid = _grid(len(orders[0]), fast)
    with engine.showing(f"{method}: sweep"):
        choice = _Choice(engine, orders, episode_seeds(seed, Stream.CHOOSE, episodes), grid)
        while sizes := sorted({size for level in LEVELS for size in choice.between(level, 3 if fast else 1)}):
            choice.add(sizes)
        chosen = choice.points.loc[sorted({*grid, *filter(None, map(choice.crossing, LEVELS))})]
        order, size = np.append(chosen["member"], 0), np.append(chosen.index, ALL_STATES)
        played = play_pruned(engine, orders, order, size, episode_seeds(seed, Stream.REPORT, episodes))

    original, returns = played.returns[-1], played.returns[:-1]
    return pd.DataFrame(
        {
            "method": method,
            "states": chosen.index,
            "states_share": chosen.index / states_seen,
            "steps_share": (played.policy_steps / played.steps).mean(axis=1)[:-1],
            **measure(returns, original, returns[0], interval_seed=seed),
            "member": np.array(list(members))[chosen["member"]],
            "choice_performance": chosen["performance"].to_numpy(),
            "choice_harm": chosen["harm"].to_numpy(),
            "choice_gain": (choice.original - choice.default).mean(),
            "policy_return": original.mean(),
            "default_return": returns[0].mean(),
            "episodes_spent": ranking.episodes_spent,
        }
    )


class _Choice:
    """The best member at each size tried so far, on the seeds for choosing."""

    def __init__(self, engine: Engine, orders: list[np.ndarray], seeds: np.ndarray, grid: list[int]) -> None:
        self._engine, self._orders, self._seeds = engine, orders, seeds
        returns = self._play([*grid, ALL_STATES])
        self.original, self.default = returns[-1, 0], returns[0, 0]
        require_gain(self.original, self.default)
        self.points = self._best(grid, returns[:-1])

    def add(self, sizes: list[int]) -> None:
        self.points = pd.concat([self.points, self._best(sizes, self._play(sizes))]).sort_index()

    def crossing(self, level: float) -> int | None:
        reached = self.points.index[self.points["performance"] >= level]
        return int(reached[0]) if len(reached) else None

    def between(self, level: float, count: int) -> list[int]:
        """Untried sizes just below the first one that reaches the level."""
        if not (high := self.crossing(level)):
            return []
        low = int(self.points.index[self.points.index < high][-1])
        if high <= max(low + 1, low * _RESOLUTION):
            return []
        return [size for size in np.rint(np.linspace(low, high, count + 2)).astype(int).tolist() if low < size < high]

    def _play(self, sizes: list[int]) -> np.ndarray:
        """Returns as (sizes, members, seeds)."""
        members = len(self._orders)
        order, size = np.tile(np.arange(members), len(sizes)), np.repeat(sizes, members)
        return play_pruned(self._engine, self._orders, order, size, self._seeds).returns.reshape(
            len(sizes), members, -1
        )

    def _best(self, sizes: list[int], returns: np.ndarray) -> pd.DataFrame:
        member = returns.mean(axis=2).argmax(axis=1)
        measures = measure(returns[np.arange(len(sizes)), member], self.original, self.default)
        return pd.DataFrame({"member": member, **measures}, index=sizes)


def _grid(largest: int, fine: bool) -> list[int]:
    """Geometric, since good rankings need very few states. A fine grid also has every tenth of the states."""
    doublings = np.arange(0, np.log2(max(largest, 1)), 0.5 if fine else 1)
    sizes = [0, largest, *2**doublings, *(np.linspace(0, largest, 11) if fine else [])]
    return sorted({round(size) for size in sizes})
