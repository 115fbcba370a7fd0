"""What `elsewise.rank` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from elsewise.errors import InputError
from elsewise.pruning.pruned_policy import PrunedPolicy
from elsewise.pruning.summary import check_wish, smallest, summarise
from elsewise.ranking.ranking import Ranking
from elsewise.ranking.task import Task


@dataclass(frozen=True, repr=False)
class Result:
    task: Task
    seed: int
    facts: dict[str, Any]
    """The settings that were used, the suite's pass rate, the states seen and the share of steps unseen."""
    rankings: dict[str, Ranking]
    states: pd.DataFrame
    curves: pd.DataFrame

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarise(self.curves)

    @property
    def clusters(self) -> pd.DataFrame:
        """`method`, `cluster`, `state` and the cluster's `score`. Empty unless a clustered method ran."""
        found = [each.clusters.assign(method=name) for name, each in self.rankings.items() if each.clusters is not None]
        return pd.concat(found or [pd.DataFrame()], ignore_index=True).reindex(columns=_CLUSTER_COLUMNS)

    def pruned_policy(
        self, level: float = 0.9, method: str | None = None, *, harm_aversion: float = 0, max_harm: float | None = None
    ) -> PrunedPolicy:
        """The smallest policy on the curve whose return, less `harm_aversion` × expected harm, keeps `level`.

        `max_harm` caps the expected harm, in units of return. Without `method`, the smallest of any method's.
        """
        if method is not None and method not in self.rankings:
            raise InputError(f"{method!r} was not run: this result has {', '.join(self.rankings)}")
        check_wish(level, harm_aversion, max_harm)
        curves = self.curves if method is None else self.curves[self.curves["method"] == method]
        point = smallest(curves.sort_values("states", kind="stable"), level, harm_aversion, max_harm)
        if point.empty:
            raise InputError(
                f"no pruned policy meets that: the best keeps {curves['choice_performance'].max():.0%} of the return, "
                f"and the least expected harm is {curves['choice_harm'].min():.3g}"
            )
        name, member, size = point.iloc[0][["method", "member", "states"]]
        states = self.rankings[name].states
        return PrunedPolicy(self.task, states.loc[states["member"] == member, "state"].to_numpy()[:size])

    def __repr__(self) -> str:
        return f"Ranking of {self.facts['agent']} on {self.facts['env']}\n{self.summary.to_string(index=False)}"


_CLUSTER_COLUMNS = ["method", "cluster", "state", "score"]
