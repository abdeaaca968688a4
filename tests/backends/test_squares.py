import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from prefopt.backends.squares import square_root


@given(st.integers(0, 10**6), st.booleans())
def test_a_root_exists_exactly_when_no_eigenvalue_is_negative(seed, spoil):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, 50, 2)
    factor = rng.integers(-2, 3, (height, width)) * (rng.random((height, width)) < rng.uniform(0.02, 1))
    signs = np.where(spoil & (np.arange(height) == 0), -1, 1)
    hessian, units = factor.T * signs @ factor, 10.0 ** rng.integers(-6, 6, width)
    root = square_root(sparse.csr_array(hessian * np.outer(units, units)))
    assert (root is not None) == (np.linalg.eigvalsh(hessian)[0] > -1e-9)
    if root is not None:
        plain = root.toarray() / units
        assert plain.T @ plain == pytest.approx(hessian, abs=1e-7)


def test_the_root_of_a_least_squares_fit_is_as_sparse_as_its_residuals():
    design = sparse.csr_array(np.random.default_rng(0).random((500, 20)) < 0.2, dtype=float)
    residuals = sparse.hstack([sparse.eye_array(500), -design], format="csr")
    assert square_root(sparse.csr_array(residuals.T @ residuals)).nnz == residuals.nnz
