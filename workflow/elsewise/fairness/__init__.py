"""Lookahead counterfactual fairness: structural models, people's response, predictors and their audit."""

from typing import Any

from elsewise.fairness.auditing import audit, estimate_eta

__all__ = ["LookaheadFairRegressor", "audit", "estimate_eta"]


def __getattr__(name: str) -> Any:
    if name != "LookaheadFairRegressor":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from elsewise.fairness.estimator import LookaheadFairRegressor  # the command line is a second faster without it

    return LookaheadFairRegressor
