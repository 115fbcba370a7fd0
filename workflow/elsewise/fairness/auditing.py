"""Questions about any differentiable predictor on a user's table: what it does to the gap, and how people responded."""

import inspect
import warnings
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from elsewise.errors import InputError
from elsewise.fairness.encoding import as_outcome, same_length
from elsewise.fairness.models import LinearModel
from elsewise.fairness.response import STEP, Score, future_gap, pull, squared_error
from elsewise.fairness.table_model import Names, Scales, Table, TableFit, fit_table, positive


@dataclass(frozen=True)
class Audit:
    """Every figure but `mse` holds under the fitted model."""

    mse: float
    gap: float
    """The mean distance between twins' outcomes today."""
    afce: float
    """The same after one round of response."""
    uir: float
    """1 − afce / gap: negative if the predictor widens the gap."""
    gap_ratio: float
    """The future gap over today's, negative if the other twin is then ahead."""
    score_gap: float
    """The mean distance between twins' scores: 0 for a counterfactually fair predictor."""


@dataclass(frozen=True)
class EtaEstimate:
    eta: float
    low: float
    high: float


def audit(
    predictor: Any,
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    eta: float,
    scales: Scales = None,
    immutable: Names = None,
) -> Audit:
    """Fit the structural model to the table, and let people and their twins respond to `predictor`.

    `predictor` is a fitted estimator or a function of X. It is given `sensitive_features` if it has that parameter.
    """
    eta = positive(eta, "eta")
    table = Table.of(X, y, sensitive_features, scales, immutable)
    fit, score = _fit_and_score(predictor, table)
    mse = squared_error(score, table.posterior(fit.model), table.outcome)
    return Audit(mse, **future_gap(fit.model, score, table.sample(fit.model), eta))


def estimate_eta(
    predictor: Any,
    X: Any,
    y_before: Any,
    y_after: Any,
    *,
    sensitive_features: Any,
    control: Any = None,
    scales: Scales = None,
    immutable: Names = None,
    confidence: float = 0.95,
) -> EtaEstimate:
    """η from the same people's outcomes before and after one round under `predictor`. X holds the features before.

    Regresses the change on v·C∇Ŷ, with a drift that everyone shares. `control` marks people who never met the score.
    The interval allows for unequal variances, and for v being estimated from the same rows.
    """
    if positive(confidence, "confidence") >= 1:
        raise InputError(f"confidence must be below 1, not {confidence}")
    table = Table.of(X, y_before, sensitive_features, scales, immutable)
    after = as_outcome(y_after, "y_after")
    untouched = np.zeros(len(after)) if control is None else as_outcome(control, "control")
    same_length(y_before=table.outcome, y_after=after, control=untouched)
    if not np.isin(untouched, (0, 1)).all():
        raise InputError("control must be true or false for each person")
    fit, score = _fit_and_score(predictor, table)
    model, hidden = fit.model, table.posterior(fit.model).hidden
    direction = pull(model, score, hidden, table.group) * (1 - untouched[:, None])
    push = direction @ model.slopes
    if push.std() <= 1e-3 * np.abs(push).mean():
        raise InputError(
            "the score pushes everyone alike, so their response can't be told from drift: "
            "mark in `control` some people, chosen at random, who never met it"
        )
    push -= push.mean()
    contrast = push / (push @ push)
    change = after - table.outcome
    eta = contrast @ change
    by_weights = -eta * (contrast @ direction)[:-1] * model.scales
    leverage = (hidden[:, :-1] * model.scales) @ (fit.regression.inverse_gram @ by_weights)
    influence = contrast * (change - change.mean() - eta * push)
    influence += leverage * (table.outcome - model.outcome(hidden, table.group))
    margin = NormalDist().inv_cdf((1 + confidence) / 2) * np.linalg.norm(influence)
    return EtaEstimate(float(eta), float(eta - margin), float(eta + margin))


def _fit_and_score(predictor: Any, table: Table) -> tuple[TableFit, Score]:
    fit = fit_table(table)
    for doubt in fit.doubts(table.columns):
        warnings.warn(doubt, stacklevel=3)
    score = _as_score(predictor, table, fit.model)
    people = table.sample(fit.model)
    fine, coarse = (pull(fit.model, score, people.hidden, people.group, step) for step in (STEP, 30 * STEP))
    if np.abs(fine - coarse).sum() > 0.5 * np.abs(coarse).sum() + 1e-9 * table.outcome.std() * len(fine):
        raise InputError("the predictor moves in steps, as trees and class labels do, so it has no gradient to follow")
    return fit, score


def _as_score(predictor: Any, table: Table, model: LinearModel) -> Score:
    last = getattr(predictor, "best_estimator_", predictor)  # a search's own `predict` takes no keywords
    predict = getattr(last, "predict", last)
    if not callable(predict):
        raise InputError("the predictor must be a fitted estimator or a function of X")
    while hasattr(last, "steps"):  # a Pipeline hands keywords on to its last step
        last = last.steps[-1][1]
    parameters = inspect.signature(getattr(last, "predict", last)).parameters
    takes_group = "sensitive_features" in parameters and getattr(last, "sensitive_column", None) is None

    def score(hidden: np.ndarray, group: np.ndarray) -> np.ndarray:
        keywords = {"sensitive_features": table.groups.decode(group)} if takes_group else {}
        values = as_outcome(predict(table.columns.decode(model.features(hidden, group)), **keywords), "the prediction")
        same_length(X=hidden, prediction=values)
        return values

    return score
