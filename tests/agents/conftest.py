import shutil

import pytest
from elsewise.agents.loading import BUNDLED


@pytest.fixture
def cartpole(tmp_path):
    """A copy of the bundled agent's folder, to damage."""
    return shutil.copytree(BUNDLED / "cartpole", tmp_path / "agent")
