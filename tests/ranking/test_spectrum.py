from collections import Counter

import elsewise
import numpy as np
import pandas as pd
import pytest
from elsewise.ranking.mutants import median_cut, sample_suite
from elsewise.ranking.spectrum import SCORES
from elsewise.ranking.suite_files import read_suite, write_suite
from elsewise.rollout.engine import Engine
from hypothesis import given
from hypothesis import strategies as st

from tests.ranking.planted import CARTPOLE, corridor


@pytest.mark.parametrize(
    ("method", "expected"),
    [  # for A = 1, B = 2, C = 3, D = 6
        ("ochiai", 6 / 72**0.5),
        ("ochiai-textbook", 6 / 72**0.5),
        ("tarantula", 0.75 / (0.75 + 0.75)),
        ("tarantula-textbook", (2 / 3) / (2 / 3 + 2 / 3)),
        ("zoltar", 6 / 10009),
        ("zoltar-textbook", 6 / 10011),
        ("wong2", 3),
        ("wong2-textbook", 4),
        ("frequency", 12),
    ],
)
def test_scores_by_hand(method, expected):
    assert SCORES[method](*np.array([[1.0], [2], [3], [6]])) == pytest.approx([expected])


def test_the_two_tarantulas_differ():
    counts = np.array([[5.0], [1], [2], [4]])
    assert SCORES["tarantula"](*counts) == pytest.approx([0.8 / (0.8 + 2 / 7)])
    assert SCORES["tarantula-textbook"](*counts) == pytest.approx([(4 / 6) / (4 / 6 + 1 / 6)])


@given(st.tuples(*[st.integers(0, 5)] * 3), st.sampled_from([name for name in SCORES if name[0] in "otz"]))
def test_a_ratio_without_mutated_failures_is_zero(counts, method):
    assert SCORES[method](*np.array([*counts, 0], float)[:, None]) == [0]


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=30).filter(lambda returns: len(set(returns)) > 1))
def test_the_median_cut_is_the_most_even_split(returns):
    def imbalance(cut):
        return abs(sum(value >= cut for value in returns) - len(returns) / 2)

    cut = median_cut(np.array(returns, float))
    assert min(returns) < cut <= max(returns)
    assert imbalance(cut) == min(imbalance(other) for other in returns if other > min(returns))


def test_the_spectrum_counts_what_the_environment_saw():
    played = []

    def payoff(kept):
        played.append(kept)
        return kept[2] + kept[5]

    suite = elsewise.sample_mutants(**corridor(8, payoff, episodes=600, threshold=2, max_steps=8))
    played = played[-600:]  # the engine first checks that the environment repeats itself
    seen = Counter((place, not kept[2] & kept[5], not kept[place]) for kept in played for place in range(8))
    expected = [[seen[place, failed, mutated] for failed in (0, 1) for mutated in (0, 1)] for place in range(8)]
    assert suite.spectrum.to_numpy().tolist() == expected
    assert 1 - np.mean(played) == pytest.approx(0.3, abs=0.02)


def test_shards_make_up_the_whole_suite(tmp_path):
    task = elsewise.rank(**CARTPOLE, methods="random", episodes=9000, test_episodes=10, cores=1).task
    with Engine(task.setup) as engine:
        whole = sample_suite(engine, task, 3, profile=True)
        for name, start, stop in (("a", 0, 4096), ("b", 4096, 9000)):
            write_suite(sample_suite(engine, task, 3, start=start, stop=stop, profile=True), tmp_path / name)
    joined = read_suite([tmp_path / "a", tmp_path / "b"], task.threshold)
    for table in ("episodes", "spectrum", "profile"):
        pd.testing.assert_frame_equal(getattr(joined, table), getattr(whole, table), check_exact=True)
