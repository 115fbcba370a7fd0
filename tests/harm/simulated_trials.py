"""Trials drawn from a known curve. The bundled example is `simulate()`, saved as CSV."""

import numpy as np
import pandas as pd

TRUTH = np.array([0.4, -0.7])
KNOTS = [0, 20, 80]
DESIGNS = [[0, 5, 10, 20], [0, 20, 40, 80], [0, 10, 40], [0, 20, 60, 80], [0, 40], [0, 10, 20, 80]]


def basis(doses):
    doses = np.asarray(doses, float)
    cubic = doses**3 - 4 / 3 * np.maximum(doses - 20, 0) ** 3 + 1 / 3 * np.maximum(doses - 80, 0) ** 3
    return np.column_stack([doses, cubic / 6400])


def simulate(designs=DESIGNS, between=(0.0, 0.0), seed=0):
    generator, rows = np.random.default_rng(seed), []
    for trial, doses in enumerate(designs, 1):
        placebo, effects = generator.normal(4, 2), basis(doses) @ generator.normal(TRUTH, between)
        for dose, effect in zip(doses, effects, strict=True):
            patients = generator.normal(placebo + effect, 16, generator.integers(60, 120))
            rows.append((f"simulated {trial}", dose, patients.mean(), patients.std(ddof=1), len(patients)))
    return pd.DataFrame(rows, columns=["id", "dose", "y", "sd", "n"]).round(2)
