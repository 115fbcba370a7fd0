import numpy as np
import pytest
from elsewise import InputError
from elsewise.harm import ContinuousModel, GaussianModel, gaussian_harm
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import integrate, stats


@pytest.mark.parametrize(("mean", "sd"), [(0, 1), (-20, 100), (3, 0.5), (-4, 1)])
def test_the_closed_form_equals_the_integral(mean, sd):
    expected, _ = integrate.quad(lambda x: -x * stats.norm.pdf(x, mean, sd), mean - 15 * sd, 0, epsabs=0)
    assert gaussian_harm(mean, sd) == approx(expected)


def test_the_closed_form_without_noise():
    assert gaussian_harm([-2, 0, 2], 0).tolist() == [2, 0, 0]


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), min_size=2, max_size=4),
    st.sampled_from([None, 0, [-1, 2]]),
)
def test_the_closed_forms_agree_with_evenly_spaced_draws(moments, default_utility):
    actions = {position: {"mean": mean, "sd": sd} for position, (mean, sd) in enumerate(moments)}
    exact = GaussianModel(gaussian=actions, default_action=0, default_utility=default_utility)
    sampled = ContinuousModel(
        lambda _, samples: stats.norm.ppf((np.arange(samples) + 0.5) / samples),
        lambda action, noise: moments[action][0] + moments[action][1] * noise,
        list(actions),
        default_action=0,
        default_utility=default_utility,
        samples=10_000,
    )
    for account, fields in (("counterfactual_harm", ["chance_of_harm"]), ("quantitative_harm", [])):
        left, right = (getattr(model, account)(1) for model in (exact, sampled))
        for field in ["harm", "benefit", *fields]:
            assert getattr(left, field) == approx(getattr(right, field), abs=1e-3)


def investment(seed):
    return ContinuousModel(
        lambda generator, n: generator.normal(100, 100, n), lambda k, y: k * y, [1, 20], 1, samples=2000, seed=seed
    )


def test_standard_errors_are_the_spread_over_seeds():
    estimates = [investment(seed).counterfactual_harm(20) for seed in range(200)]
    harms = np.array([each.harm for each in estimates])
    assert harms.mean() == approx(158.30, abs=2.5)
    assert harms.std() == approx(np.mean([each.standard_errors["harm"] for each in estimates]), rel=0.15)
    assert investment(0).counterfactual_harm(20) == estimates[0]
    assert [investment(0).best_action(aversion) for aversion in (0, 100)] == [20, 1]


@pytest.mark.parametrize(
    ("utility", "message"),
    [
        (lambda action, noise: noise.normal(size=10), "asked twice"),
        (lambda action, noise: np.zeros((10, 1)), "one number for each sample"),
        (lambda action, noise: np.nan, "finite"),
    ],
)
def test_functions_that_would_mislead_are_refused(utility, message):
    with pytest.raises(InputError, match=message):
        ContinuousModel(lambda generator, _: generator, utility, [0], 0, samples=10)
