"""What pruning costs, from the returns of pruned and original policies on the very same episodes."""

import numpy as np

HARM_TOLERANCE = 1e-4
"""Differences in return below this share of the policy's gain over the default are rounding, not harm."""
_RESAMPLES = 1000


def measure(
    returns: np.ndarray, original: np.ndarray, default: np.ndarray, interval_seed: int | None = None
) -> dict[str, np.ndarray]:
    """`returns` is (policies, episodes), the others (episodes,). Each measure has one value per policy."""
    gain = original.mean() - default.mean()
    means = returns.mean(axis=1)
    losses = original - returns
    losses[np.abs(losses) <= HARM_TOLERANCE * abs(gain)] = 0
    measures = {"return_mean": means}
    if interval_seed is not None:
        measures["return_low"], measures["return_high"] = bootstrap_interval(returns, interval_seed)
    return measures | {
        "performance": (means - default.mean()) / gain if gain > 0 else np.full(len(means), np.nan),
        "harm": np.maximum(losses, 0).mean(axis=1),
        "benefit": np.maximum(-losses, 0).mean(axis=1),
        "harm_chance": (losses > 0).mean(axis=1),
    }


def bootstrap_interval(samples: np.ndarray, seed: int) -> np.ndarray:
    """(2, rows): the 95% percentile interval of each row's mean."""
    generator, count = np.random.default_rng(seed), samples.shape[1]
    means = [samples @ np.bincount(generator.integers(count, size=count), minlength=count) for _ in range(_RESAMPLES)]
    low, high = np.quantile(np.array(means) / count, [0.025, 0.975], axis=0)
    centre = samples.mean(axis=1)  # rounding must not leave a constant row's mean outside its interval
    return np.array([np.minimum(low, centre), np.maximum(high, centre)])
