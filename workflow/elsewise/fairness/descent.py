"""Minimising a smooth function of a few parameters."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from threadpoolctl import threadpool_limits


def descend(
    value_and_gradient: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray, **stopping: float
) -> OptimizeResult:
    with threadpool_limits(1):  # NumPy's and SciPy's BLAS take turns here, and their threads fight for the cores
        return minimize(value_and_gradient, start, jac=True, method="L-BFGS-B", options=stopping)
