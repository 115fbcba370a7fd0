"""The law school study, on the model of Kusner et al. (2017).

Knowledge K is standard normal. UGPA is normal, LSAT Poisson with a log link and ZFYA normal with variance 1, each
linear in K, race and sex. Sex is the group. Hidden = (K, race indicators, UGPA's noise, LSAT's noise).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from elsewise.errors import InputError
from elsewise.fairness.descent import descend
from elsewise.fairness.experiments import all_methods
from elsewise.fairness.models import Posterior
from elsewise.fairness.response import evaluate
from elsewise.fairness.splits import over_splits, splits

NODES = 7
UGPA, LSAT, ZFYA = range(3)


@dataclass(frozen=True)
class LawModel:
    loadings: np.ndarray
    """K's weight in UGPA, log LSAT and ZFYA."""
    effects: np.ndarray
    """(races + 2, 3): the weights of each race, of sex and of a constant."""
    variance: float
    """UGPA's σ²."""
    groups = 2
    fair_inputs = neutral_inputs = slice(-2)

    @classmethod
    def of(cls, parameters: np.ndarray) -> "LawModel":
        return cls(parameters[:3], parameters[3:-1].reshape(-1, 3), np.exp(parameters[-1]))

    @property
    def mobility(self) -> np.ndarray:
        return np.eye(len(self.effects) + 1)[0]  # only K responds

    def threshold(self, eta: float) -> float:
        return float(1 / (eta * self.loadings[ZFYA] ** 2))

    def features(self, hidden: np.ndarray, group: np.ndarray) -> np.ndarray:
        """(UGPA, LSAT, race indicators)."""
        ugpa = self._linear(UGPA, hidden, group) + hidden[:, -2]
        return np.column_stack([ugpa, np.exp(self._linear(LSAT, hidden, group)) + hidden[:, -1], hidden[:, 1:-2]])

    def outcome(self, hidden: np.ndarray, group: np.ndarray) -> np.ndarray:
        """The expected ZFYA. Its noise is the same for twins, and nothing reveals it."""
        return self._linear(ZFYA, hidden, group)

    def posterior(self, features: np.ndarray, group: np.ndarray, nodes: int = NODES) -> Posterior:
        """From UGPA and LSAT alone."""
        base = _background(features, group) @ self.effects
        knowledge, log_weight = self.quadrature(base, features[:, UGPA], features[:, LSAT], None, nodes)
        weight = np.exp(log_weight - logsumexp(log_weight, axis=0))
        features, group = features.repeat(nodes, axis=0), group.repeat(nodes)
        hidden = np.column_stack([knowledge.T.ravel(), features[:, 2:], np.zeros((len(group), 2))])
        hidden[:, -2:] = features[:, :2] - self.features(hidden, group)[:, :2]
        return Posterior(hidden, group, weight.T.ravel(), nodes)

    def quadrature(
        self, base: np.ndarray, ugpa: np.ndarray, lsat: np.ndarray, zfya: np.ndarray | None, nodes: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Nodes of K, (nodes, people), and log weights that sum to each person's likelihood, up to a constant.

        The normal evidence is integrated exactly and centres the Gauss-Hermite nodes. Only LSAT is left to them.
        """
        evidence = [(self.loadings[UGPA], ugpa - base[:, UGPA], self.variance)]
        if zfya is not None:
            evidence.append((self.loadings[ZFYA], zfya - base[:, ZFYA], 1.0))
        precision = 1 + sum(loading**2 / variance for loading, _, variance in evidence)
        centre = sum(loading * residual / variance for loading, residual, variance in evidence) / precision
        misfit = sum(residual**2 / variance for _, residual, variance in evidence) - precision * centre**2
        places, weights = np.polynomial.hermite_e.hermegauss(nodes)
        knowledge = centre + places[:, None] / np.sqrt(precision)
        log_rate = base[:, LSAT] + self.loadings[LSAT] * knowledge
        normal = -(misfit + np.log(precision * self.variance)) / 2
        return knowledge, np.log(weights)[:, None] + normal + np.round(lsat) * log_rate - np.exp(log_rate)

    def _linear(self, variable: int, hidden: np.ndarray, group: np.ndarray) -> np.ndarray:
        *race, sex, constant = self.effects[:, variable]
        return hidden[:, :-2] @ [self.loadings[variable], *race] + sex * group + constant


def negative_log_posterior(
    parameters: np.ndarray, background: np.ndarray, observed: np.ndarray, nodes: int = NODES
) -> tuple[float, np.ndarray]:
    """With K integrated out. The gradient is the posterior mean of the gradient given K."""
    model = LawModel.of(parameters)
    base = background @ model.effects
    ugpa, lsat, zfya = observed.T
    knowledge, log_weight = model.quadrature(base, ugpa, lsat, zfya, nodes)
    peak = log_weight.max(axis=0)
    weight = np.exp(log_weight - peak)
    total = weight.sum(axis=0)
    weight /= total
    mean = [base[:, variable] + model.loadings[variable] * knowledge for variable in (UGPA, LSAT, ZFYA)]
    slopes = [(ugpa - mean[UGPA]) / model.variance, np.round(lsat) - np.exp(mean[LSAT]), zfya - mean[ZFYA]]
    by_loading = [np.vdot(weight * knowledge, slope) for slope in slopes]
    by_effect = np.array([(weight * slope).sum(axis=0) for slope in slopes]) @ background
    by_log_variance = (model.variance * np.vdot(weight, slopes[UGPA] ** 2) - len(ugpa)) / 2
    weights, log_variance = parameters[:-1], parameters[-1]
    log_prior = -weights @ weights / 2 - 2 * log_variance - 1 / model.variance  # N(0, 1) and InvGamma(1, 1)
    gradient = np.r_[by_loading, by_effect.T.ravel(), by_log_variance] + np.append(-weights, 1 / model.variance - 2)
    return -(np.sum(peak + np.log(total)) + log_prior), -gradient


def fit_law(features: np.ndarray, group: np.ndarray, outcome: np.ndarray) -> LawModel:
    """The mode of the parameters' posterior."""
    background, observed = _background(features, group), np.column_stack([features[:, :2], outcome])
    ugpa, lsat, _ = observed.T
    gram = background.T @ background
    start_effects = np.linalg.solve(gram + np.eye(len(gram)), background.T @ np.c_[ugpa, np.log(lsat), outcome])
    start = np.r_[ugpa.std() * 0.7, 0.01, 0.1, start_effects.ravel(), np.log(ugpa.var() / 2)]
    # Searching in units of the rough curvature takes tens of steps, where the raw parameters take thousands.
    information = np.array([1 / ugpa.var(), lsat.mean(), 1])
    curvature = np.diag(np.r_[len(ugpa) * information, np.zeros(start_effects.size), len(ugpa) / 8] + 1)
    curvature[3:-1, 3:-1] += np.kron(gram, np.diag(information))
    units = np.linalg.inv(np.linalg.cholesky(curvature)).T

    def objective(step: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = negative_log_posterior(start + units @ step, background, observed)
        return value, gradient @ units

    found = descend(objective, np.zeros(len(start)), ftol=0, gtol=1e-3)
    if not np.abs(found.jac).max() < 0.05:
        raise InputError("the law school model does not fit these data: the search for its parameters failed")
    model = LawModel.of(start + units @ found.x)
    return LawModel(model.loadings * np.sign(model.loadings[UGPA]), model.effects, model.variance)


def law_arrays(students: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, group and outcome."""
    features = np.column_stack([students["UGPA"], students["LSAT"], pd.get_dummies(students["race"])]).astype(float)
    return features, (students["sex"] == 2).to_numpy(int), students["ZFYA"].to_numpy()


def law_study(students: pd.DataFrame, eta: float, seed: int, split_count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each method's metrics over 80/20 splits, and each split's fitted parameters."""
    features, group, outcome = law_arrays(students)
    rows, fits = [], []
    for split, (train, test) in enumerate(splits(len(group), split_count, seed, train=0.8, test=0.2)):
        model = fit_law(features[train], group[train], outcome[train])
        loadings = dict(zip(("ugpa_loading", "lsat_loading", "zfya_loading"), model.loadings, strict=True))
        fits.append({"split": split, **loadings, "ugpa_variance": model.variance, "sex_gap": model.effects[-2, ZFYA]})
        train_people, test_people = (model.posterior(features[each], group[each]) for each in (train, test))
        for method, fit in all_methods(model, model.threshold(eta) / 2).items():
            score = fit(train_people, outcome[train])
            rows.append({"method": method, **evaluate(model, score, test_people, outcome[test], eta)})
    return over_splits(rows, ["method"]), pd.DataFrame(fits)


def _background(features: np.ndarray, group: np.ndarray) -> np.ndarray:
    return np.column_stack([features[:, 2:], group, np.ones(len(group))])
