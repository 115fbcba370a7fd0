"""What every method returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from elsewise.rollout.randomness import Purpose, salts, uniform


@dataclass(frozen=True)
class Ranking:
    states: pd.DataFrame
    """`member`, `state` and `score`, best first within each member. Only a portfolio has several members."""
    episodes_spent: int
    clusters: pd.DataFrame | None = None

    def orders(self) -> dict[str, np.ndarray]:
        return {str(name): rows["state"].to_numpy() for name, rows in self.states.groupby("member", sort=False)}


def by_score(member: str, keys: np.ndarray, scores: np.ndarray, seed: int, **columns: np.ndarray) -> pd.DataFrame:
    """Best first. Ties are broken by chance, since keys may follow the geometry of the states."""
    table = pd.DataFrame({"member": member, "state": keys, "score": np.asarray(scores, float), **columns})
    return table.iloc[np.lexsort((shuffle_scores(keys, seed), -table["score"]))].reset_index(drop=True)


def shuffle_scores(keys: np.ndarray, seed: int) -> np.ndarray:
    return uniform(salts(np.array([seed]), Purpose.ORDER), keys)
