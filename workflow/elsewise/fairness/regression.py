"""Least squares that takes collinear columns and a million rows."""

from dataclasses import dataclass

import numpy as np

RANK_TOLERANCE = 1e-10  # on eigenvalues of the correlation matrix


@dataclass(frozen=True)
class LinearFit:
    centre: np.ndarray
    coefficients: np.ndarray
    level: float
    inverse_gram: np.ndarray
    """Times the variance of the noise, this is the covariance of the coefficients."""
    rank: int
    collinear: np.ndarray
    """Which columns vary, but are a combination of others."""

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.coefficients + (self.level - self.centre @ self.coefficients)


def least_squares(inputs: np.ndarray, target: np.ndarray, weight: np.ndarray | None = None) -> LinearFit:
    """With an intercept. Of equally good fits it takes the shortest in standardised units, so units don't matter."""
    weight = np.ones(len(target)) if weight is None else weight
    centred = inputs - inputs[0]  # makes a constant column exactly zero, which subtracting its mean would not
    offset = weight @ centred / weight.sum()
    level = weight @ target / weight.sum()
    centred -= offset
    centred *= np.sqrt(weight)[:, None]
    gram = centred.T @ centred
    norms = np.sqrt(np.diag(gram))
    unit = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    values, vectors = np.linalg.eigh(gram * np.outer(unit, unit))
    kept = values > RANK_TOLERANCE
    basis = unit[:, None] * vectors[:, kept]
    inverse = basis / values[kept] @ basis.T
    coefficients = inverse @ ((target - level) * np.sqrt(weight) @ centred)
    collinear = (norms > 0) & (np.sum(vectors[:, ~kept] ** 2, axis=1) > 1e-6)
    return LinearFit(inputs[0] + offset, coefficients, float(level), inverse, int(kept.sum()), collinear)
