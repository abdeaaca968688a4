import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prefopt import InputError, Preorder, SolverError, Stopped, check_utility
from prefopt.dimension.bounds import Bounds
from prefopt.dimension.proofs import Clique
from prefopt.dimension.result import checked_result
from tests.orders import at_least, build, comparisons, pareto

FORK = Preorder.from_pairs([("a", "b"), ("a", "c")])


@given(comparisons(), st.integers(1, 3), st.integers(0, 999))
def test_wrong_pairs_are_counted_and_named(case, objectives, seed):
    utility = np.random.default_rng(seed).integers(0, 3, (case[0], objectives))
    differs = pareto(utility) != at_least(range(case[0]), *case[1:])
    differs |= differs.T
    check = check_utility(build(*case), utility)
    assert check.count == differs.sum() // 2 and bool(check) == (not differs.any())
    assert all(differs[pair.first, pair.second] and pair.expected != pair.found for pair in check.wrong)
    assert bool(check.wrong) == differs.any()


def test_a_utility_is_matched_by_label():
    values = {"c": [0, 1], "a": [2, 2], "b": [1, 0]}
    assert check_utility(FORK, values).compatible
    assert check_utility(FORK, pd.DataFrame(values).T).compatible
    assert check_utility(FORK, {"a": 1, "b": 1, "c": 0}).wrong[0] == ("a", "b", "better", "tied")


@pytest.mark.parametrize("utility", [{"a": 1}, dict.fromkeys("abcd", 1), [1, 2], [1, 2, float("nan")]])
def test_a_utility_must_cover_the_items(utility):
    with pytest.raises(InputError):
        check_utility(FORK, utility)


@pytest.mark.parametrize(
    ("witness", "realizer"),
    [([[1, 2], [2, 1]], [[0, 1, 2], [0, 1, 2]]), ([[1, 2], [1, 2]], [[0, 1, 2], [0, 2, 1]])],
    ids=["realizer", "clique"],
)
def test_false_evidence_never_becomes_a_result(witness, realizer):
    bounds = Bounds(Clique(2, np.array(witness)), np.array(realizer))
    with pytest.raises(SolverError):
        checked_result(FORK, bounds, "auto", Stopped.FINISHED, 0)
