import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def staff():
    """(X, y, group) from a known model: skill and hours have scales 2 and 5, and the gap in y is 1.5."""
    random = np.random.default_rng(0)
    rows = 3000
    group = pd.Series(random.choice(["f", "m"], rows), name="sex")
    ahead = (group == "m").to_numpy()
    features = pd.DataFrame(
        {
            "skill": 2 * random.normal(size=rows) + 2 * ahead,
            "hours": 5 * random.normal(size=rows) + 38,
            "site": random.choice(["north", "south", "west"], rows),
        }
    )
    outcome = 0.5 * features["skill"] + 0.1 * features["hours"] + (features["site"] == "west") + 0.5 * ahead
    return features, (outcome + random.normal(0, 0.3, rows)).rename("pay"), group
