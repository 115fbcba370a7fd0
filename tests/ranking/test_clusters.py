import elsewise
import numpy as np
import pytest
from elsewise.ranking.clusters import find_clusters
from scipy import sparse

from tests.ranking.planted import corridor


@pytest.mark.parametrize(
    ("method", "payoff"),
    [
        ("cluster-", lambda kept: kept[4] | kept[13]),  # only mutating both fails
        ("cluster+", lambda kept: kept[4] & kept[13]),  # only keeping both passes
        ("cluster+-", lambda kept: kept[4] & kept[13]),
    ],
)
def test_the_best_cluster_is_the_planted_pair(method, payoff):
    settings = {"eta": 0.1, "sigma": 5}
    result = elsewise.rank(**corridor(20, payoff, episodes=4000), methods=method, clusters=settings)
    assert set(result.clusters.query("cluster == 1")["state"]) == {4, 13}
    assert result.summary["episodes_spent"].max() <= 4000


def test_sparse_clusters_match_a_dense_decomposition():
    matrix = sparse.random_array((200, 80), density=0.1, rng=np.random.default_rng(0), format="csr")
    vectors = np.linalg.svd(matrix.toarray())[2][:6]
    expected = [np.argsort(-np.abs(vector))[:8].tolist() for vector in vectors]
    assert [cluster.tolist() for cluster in find_clusters(matrix, 6, 0.1)] == expected


def test_the_authors_budget_is_ten_times_the_episodes():
    settings = {"sigma": 3, "authors_budget": True}
    result = elsewise.rank(**corridor(6, sum, episodes=50), methods="cluster+-", clusters=settings)
    assert result.summary["episodes_spent"].max() == 10 * 50 + 3 * 20


def test_too_few_episodes_are_refused():
    with pytest.raises(elsewise.InputError, match="cluster- needs at least 40 episodes"):
        elsewise.rank(**corridor(6, sum, episodes=20), methods="cluster-")
