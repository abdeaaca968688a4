"""Each discrete formulation, under random side constraints and objectives, against the list of all its answers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prefopt import PrefoptError
from tests.editing.cases import IN_CPSAT, IN_PYOMO
from tests.editing.tools import aim, on, optimum_of_file, require, weighted

CASES = IN_PYOMO | IN_CPSAT
SEEDS = st.integers(0, 10**6)


class Edited:
    """A case with up to two rows added, and half the time another objective. `best` lists the optimal answers."""

    def __init__(self, name, seed):
        rng = np.random.default_rng(seed)
        self.case = case = CASES[name](rng)
        self.formulation, allowed = case.formulation, np.ones(len(case.own), dtype=bool)
        for _ in range(rng.integers(3) if allowed.any() else 0):
            weights = self._weights(rng)
            totals = case.values @ weights
            most = int(rng.choice(totals) - rng.integers(2))
            require(self.formulation, weighted(weights, case.terms) <= most)
            allowed &= totals <= most
        self.own_objective, scores, self.maximise = rng.random() < 0.5, case.own, case.maximise
        if not self.own_objective:
            weights, self.maximise = self._weights(rng), rng.random() < 0.5
            aim(self.formulation, weighted(weights, case.terms) + 7, self.maximise)
            scores = case.values @ weights + 7
        self.allowed = allowed
        self.optimum = (max if self.maximise else min)(scores[allowed].tolist(), default=None)
        self.best = np.flatnonzero(allowed & np.isclose(scores, self.optimum or 0))

    def _weights(self, rng):
        weights = np.zeros(len(self.case.terms), dtype=int)
        weights[rng.integers(len(weights), size=3)] = rng.choice([-3, -2, -1, 1, 2, 3], 3)
        return weights

    def answers(self):
        return set(map(self.case.key, self.best))


def check_solve(name, seed, solver=None):
    edited = Edited(name, seed)
    outcome = edited.formulation.solve(solver=solver, threads=1)
    if edited.optimum is None:
        assert outcome.status == "infeasible"
        with pytest.raises(PrefoptError, match="infeasible"):
            edited.formulation.decode()
        return
    assert outcome.status == "optimal"
    assert (outcome.objective, outcome.bound) == pytest.approx((edited.optimum, edited.optimum), abs=1e-6)
    answer = edited.formulation.decode()
    assert edited.case.key_of(answer) in edited.answers()
    if hasattr(answer, "lower"):
        least = edited.case.own[edited.allowed].min()
        assert answer.lower <= least <= answer.upper
        if edited.own_objective and name != "markov":
            assert answer.lower == answer.upper


def check_solutions(name, seed, solver=None, limit=5):
    edited = Edited(name, seed)
    found = [edited.case.key_of(answer) for answer in edited.formulation.solutions(limit, solver=solver, threads=1)]
    assert len(found) == len(set(found)) == min(limit, len(edited.answers()))
    assert set(found) <= edited.answers()
    if found:
        assert edited.case.key_of(edited.formulation.decode()) == found[0]


def check_files(name, seed, solver, folder):
    edited = Edited(name, seed)
    for suffix in ("lp", "mps"):
        edited.formulation.write(path := folder / f"model.{suffix}")
        sign = -1 if suffix == "mps" and edited.maximise else 1
        expected = None if edited.optimum is None else pytest.approx(sign * edited.optimum, abs=1e-6)
        assert optimum_of_file(solver, path) == expected, suffix


@pytest.mark.parametrize("name", CASES)
@settings(max_examples=12)
@given(seed=SEEDS)
def test_an_edited_model_gives_the_best_allowed_answer(name, seed):
    check_solve(name, seed)


@pytest.mark.parametrize("name", CASES)
@settings(max_examples=3)
@given(seed=SEEDS)
def test_solutions_are_the_distinct_optima(name, seed):
    check_solutions(name, seed)


@on("glpk", "cbc", "scip")
@pytest.mark.parametrize("name", IN_PYOMO)
def test_other_solvers_agree(name, solver):
    for seed in range(2):
        check_solve(name, seed, solver)


@on("highs", "glpk", "cbc", "scip")
@pytest.mark.parametrize("name", IN_PYOMO)
def test_written_files_have_the_same_optimum(name, solver, tmp_path):
    check_files(name, 1, solver, tmp_path)
