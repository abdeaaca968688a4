"""Probabilities as computers round them, and transitions in sparse arrays."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from prefopt import MDP, InputError, Preorder, compare_lotteries
from prefopt.mdp.probability import as_distribution

WRITERS = [repr, "{:.15g}".format, "{:.6f}".format, "{:.7g}".format, lambda mass: str(np.float32(mass))]


@pytest.mark.parametrize("write", WRITERS)
def test_thirds_as_programs_write_them_are_thirds(write):
    assert as_distribution(dict.fromkeys("abc", write(1 / 3)), "") == dict.fromkeys("abc", Fraction(1, 3))


@given(st.integers(0, 10**6), st.integers(2, 200), st.sampled_from(WRITERS))
def test_rounded_masses_sum_to_one_and_hardly_move(seed, size, write):
    masses = np.random.default_rng(seed).dirichlet(np.ones(size)).tolist()
    read = as_distribution(dict(enumerate(map(write, masses))), "")
    assert sum(read.values()) == 1
    assert [float(read.get(k, 0)) for k in range(size)] == pytest.approx(masses, abs=1e-5)


@pytest.mark.parametrize(
    "masses", [["0.33333"] * 3, ["0.333330"] * 3, [0.3333333333, 0.66666666], ["1/3", "0.6666666666666666"], [0.999999]]
)
def test_more_than_rounding_is_refused(masses):
    with pytest.raises(InputError, match="sum to"):
        as_distribution(dict(enumerate(masses)), "")


def test_single_precision():
    table = np.random.default_rng(0).random((30, 2, 30), dtype=np.float32)
    table /= table.sum(axis=2, keepdims=True)
    mdp = MDP.from_arrays(table, table[0, 0], 2)
    assert all(sum(row.values()) == pytest.approx(1, abs=1e-9) for row in mdp.transitions.values())
    order, thirds = Preorder.from_pairs([(0, 1), (1, 2)]), np.full(3, 1 / 3, dtype=np.float32)
    assert compare_lotteries(order, thirds, [0, 0, 1]).deficit == 0
    assert compare_lotteries(order, thirds, [1, 0, 0]).deficit == pytest.approx(2 / 3, abs=1e-12)


@pytest.mark.parametrize(
    "form",
    [
        sparse.coo_array,
        lambda table: sparse.csr_matrix(table.reshape(-1, 4)),
        lambda table: [sparse.csr_array(table[:, action]) for action in range(3)],
    ],
)
def test_sparse_transitions_are_the_dense_ones(form):
    table = np.random.default_rng(0).multinomial(4, [0.25] * 4, size=(4, 3)) / 4
    expected = {(s, a): {t: table[s, a, t] for t in range(4) if table[s, a, t]} for s, a in np.ndindex(4, 3)}
    assert MDP.from_arrays(form(table), [1, 0, 0, 0], 2).transitions == expected


def test_sparse_matrices_of_the_wrong_shape():
    for transitions in (sparse.eye_array(3, 2), [sparse.eye_array(2), sparse.eye_array(3)]):
        with pytest.raises(InputError, match="shapes"):
            MDP.from_arrays(transitions, [1, 0], 1)
