"""Each state's effect on the return, from whole returns alone.

The credit that steers the search is less noisy, but leans on a critic and forgets late rewards, so it is biased.
"""

import numpy as np

from elsewise.ranking.credit import Disputes
from elsewise.ranking.traces import Numbering


class Effects:
    """The mean return lost by taking the default in a state, over the mutants played."""

    def __init__(self, states: Numbering) -> None:
        self._states, self._sums = states, np.zeros((4, 0))

    def add(self, found: Disputes, chance: np.ndarray, leads: np.ndarray) -> None:
        """`leads` is each episode's return less that of its twin, whose mutations are drawn independently."""
        moved = (found.kept - chance[found.state]) * leads[found.episode]
        spread = chance * (1 - chance)
        total, squares, disputes = (np.bincount(found.state, term, len(chance)) for term in (moved, moved**2, None))
        self._sums = self._states.grown(self._sums)
        self._sums += total, len(leads) * spread, squares, disputes * spread * np.mean(leads**2)

    def estimates(self) -> tuple[np.ndarray, np.ndarray]:
        """The effect and its standard error, or NaN for a state that was hardly ever played both ways."""
        total, weight, seen_variance, usual_variance = self._states.grown(self._sums)
        weight = np.where(weight >= 1, weight, np.nan)
        # The first variance misses what a mutation too rare to have happened would have done.
        return total / weight, np.sqrt(np.maximum(seen_variance, usual_variance)) / weight
