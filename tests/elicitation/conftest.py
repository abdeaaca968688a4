import numpy as np
import pytest


@pytest.fixture(scope="session")
def paper_reward():
    """The rewards under which the 2026 paper's Tables 3 to 11 reproduce."""

    def make(seed, side, r_max):
        rng = np.random.RandomState(seed)
        rng.rand(side**3 * 5)
        return rng.rand(side, side, 5).transpose(2, 0, 1) * r_max

    return make
