"""Lookahead counterfactual fairness as a scikit-learn estimator."""

import warnings
from collections.abc import Hashable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from elsewise.errors import InputError
from elsewise.fairness.encoding import same_length
from elsewise.fairness.predictors import FORMS, closing_predictor
from elsewise.fairness.table_model import Names, Scales, Table, fit_table, positive
from elsewise.tables import listed


class LookaheadFairRegressor(RegressorMixin, BaseEstimator):
    """A regressor whose score, once people respond to it, closes the gap in outcome between twins of different groups.

    Feature j is its group's mean plus scale_j × U_j, and people respond by U′ = U + η ∇Ŷ. Refit before each round:
    a fit that stays deployed keeps pushing, and opens the gap the other way.

    Parameters
    ----------
    eta : float
        How far people move, in scales, when one scale more would raise their score by 1. It describes people: estimate
        it with `elsewise.fairness.estimate_eta`, and never tune it for accuracy.
    scales : dict by feature, or one value for each numeric feature
        The unit of each feature's movement. By default, its standard deviation within groups.
    immutable : list of features
        Numeric features that people can't change. Text, Boolean and categorical features never move.
    strength : float in (0, 1]
        The share of the gap to close in one round.
    form : "group-slope" or "paper"
        The paper's form also closes the gap in one round, but widens the spread within groups and diverges.
    sensitive_column : name or list of names
        Read the group from X in place of `sensitive_features`, for tools that pass on nothing but X.

    Attributes
    ----------
    groups_ : the groups' labels
    scales_ : Series, the scale of each numeric feature
    noise_share_ : the share of the gap that is expected to stay open through sampling error
    """

    __metadata_request__fit: ClassVar = {"sensitive_features": True}
    __metadata_request__predict: ClassVar = {"sensitive_features": True}
    __metadata_request__score: ClassVar = {"sensitive_features": True}

    def __init__(
        self,
        eta: float = 10.0,
        scales: Scales = None,
        *,
        immutable: Names = None,
        strength: float = 1.0,
        form: str = "group-slope",
        sensitive_column: Hashable | list[Hashable] = None,
    ) -> None:
        self.eta = eta
        self.scales = scales
        self.immutable = immutable
        self.strength = strength
        self.form = form
        self.sensitive_column = sensitive_column

    def fit(self, X: Any, y: Any, *, sensitive_features: Any = None) -> Self:
        eta = positive(self.eta, "eta")
        if positive(self.strength, "strength") > 1:
            raise InputError(f"strength is the share of the gap to close, at most 1, not {self.strength}")
        if self.form not in FORMS:
            raise InputError(f"form must be one of {listed(FORMS)}, not {self.form!r}")
        features, sensitive = self._separate(X, sensitive_features)
        table = Table.of(features, y, sensitive, self.scales, self.immutable)
        fit = fit_table(table)
        for doubt in fit.doubts(table.columns):
            warnings.warn(doubt, stacklevel=2)
        predictor = closing_predictor(fit.model, eta, self.form, self.strength)
        self._predictor = predictor.fit(table.posterior(fit.model), table.outcome)
        self._model, self._columns, self._groups = fit.model, table.columns, table.groups
        self.groups_ = table.groups.labels.to_numpy()
        self.scales_ = pd.Series(fit.model.scales, table.columns.owners).loc[table.columns.numeric]
        self.noise_share_ = fit.noise_share
        self.n_features_in_ = np.shape(X)[1]
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = X.columns.to_numpy(object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def predict(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        features, sensitive = self._separate(X, sensitive_features)
        encoded, group = self._columns.encode(features), self._groups.encode(sensitive)
        same_length(X=encoded, sensitive_features=group)
        return self._predictor(self._model.posterior(encoded, group).hidden, group)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, sensitive_features: Any = None) -> float:
        """R² of the prediction. It says nothing about fairness: for that, see `elsewise.fairness.audit`."""
        return r2_score(y, self.predict(X, sensitive_features=sensitive_features), sample_weight=sample_weight)

    def _separate(self, X: Any, sensitive_features: Any) -> tuple[Any, Any]:
        if self.sensitive_column is None:
            return X, sensitive_features
        if sensitive_features is not None:
            raise InputError("give either sensitive_column or sensitive_features, not both")
        names = self.sensitive_column if isinstance(self.sensitive_column, list) else [self.sensitive_column]
        frame = pd.DataFrame(X)
        if missing := [name for name in names if name not in frame.columns]:
            raise InputError(f"X lacks the sensitive column {listed(missing)}")
        return frame.drop(columns=names), frame[names]
