import pytest

from prefopt import frontier_loss, pareto_frontier
from tests.mdps import one_state, over_all


@pytest.mark.parametrize("shift", [0, 1e11])
def test_a_constant_changes_no_loss_and_hides_no_corner(shift):
    instance = over_all(one_state(2, 1), [(0, 1)])
    loss = frontier_loss(instance, {0: shift + 1, 1: shift}, {0: shift, 1: shift + 1})
    assert (loss.lower, loss.upper, loss.regret) == (1, 1, 1)
    frontier = pareto_frontier(instance, {0: [shift + 1, shift], 1: [shift, shift + 1]})
    assert (frontier.points - shift).tolist() == [[1, 0], [0, 1]]
