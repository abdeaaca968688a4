"""Editable models on features in any units, and with open pairs free."""

import itertools
import subprocess
import sys

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from pyomo.contrib.appsi.solvers import Highs

from prefopt import InputError, Preorder, SolverError, dimension_model, fit_reward, markov_model, reward_model
from tests.editing.tools import aim, needs, on, optimum_of_file, require

TRIPS = pd.DataFrame(
    {"cost": [1200, 800, 1500, 300, 950], "time": [3, 5, 2, 9, 4], "risk": [1, 4, 2, 0.5, 3]}, index=list("abcde")
)
CHAIN = Preorder.from_rankings([list("abcde")])
SPARSE = Preorder.from_pairs([("a", "b"), ("b", "d"), ("e", "c")], incomparable=[("a", "e")], items="abcde")
UNITS = pytest.mark.parametrize(
    "units", [[1, 1, 1e-3], [1, 1, 1e-7], [1e4, 1, 1e-3], [1e-9, 1e-6, 1e-6], [1e7, 1e9, 1]]
)


@UNITS
@on("highs", "scip")
def test_the_least_error_does_not_depend_on_units(solver, units, tmp_path):
    formulation = reward_model(CHAIN, features=TRIPS * units, min_gap=0.1)
    least = fit_reward(CHAIN, features=TRIPS, min_gap=0.1).eta
    outcome = formulation.solve(solver=solver)
    assert outcome.status == "optimal"
    assert formulation.decode().lower == pytest.approx(least, abs=2e-6)
    formulation.write(tmp_path / "fit.lp")
    assert optimum_of_file(solver, tmp_path / "fit.lp") == pytest.approx(least, abs=1e-4)


@UNITS
def test_a_bound_on_a_weight_and_its_dual_are_in_the_features_units(units):
    found = []
    for scale in ([1, 1, 1], units):
        formulation = reward_model(CHAIN, features=TRIPS * scale, min_gap=0.1)
        row = require(formulation, formulation.weight("risk") >= -0.1 / scale[2])
        found.append((formulation.solve().objective, formulation.dual(row) / scale[2]))
    assert found[0][1] > 0
    assert found[1] == pytest.approx(found[0], rel=1e-4)


@pytest.mark.parametrize("share", [1e-2, 1e-3, 1e-4, 1e-5])
def test_nearly_dependent_features_get_no_false_bound(share):
    formulation = reward_model(CHAIN, features=TRIPS.assign(risk=TRIPS.time + share * TRIPS.risk), min_gap=0.1)
    least = fit_reward(CHAIN, features=TRIPS, min_gap=0.1).eta
    assert formulation.solve().status == "optimal" or share < 1e-3
    assert formulation.decode().lower <= least + 1e-6


@UNITS
@on("highs", "glpk", "cbc", "scip")
def test_the_fewest_components_do_not_depend_on_units(solver, units):
    formulation = markov_model(SPARSE, features=TRIPS * units, unknown="free")
    assert formulation.solve(solver=solver).objective == 2
    returns = dict(zip("abcde", (TRIPS * units).to_numpy() @ formulation.decode().weights, strict=True))
    assert all((returns[better] > returns[worse]).all() for better, worse in ("ab", "bd", "ec"))
    assert sorted(np.sign(returns["a"] - returns["e"])) == [-1, 1]


def test_returns_serve_an_objective_of_ones_own():
    formulation = reward_model(CHAIN, features=TRIPS, min_gap=0.1)
    formulation.model.worst = worst = pyo.Var()
    for item, sign in itertools.product("abcde", (1, -1)):
        error = formulation.utility(item) - formulation.returns(item) - formulation.offset()
        require(formulation, sign * error <= worst)
    aim(formulation, worst)
    assert formulation.solve().objective == pytest.approx(0.28835227)
    returns = TRIPS.to_numpy() @ formulation.decode().weights[:, 0]
    assert [pyo.value(formulation.returns(item)) for item in "abcde"] == pytest.approx(returns)


def test_an_appsi_solver_is_taken_and_a_class_is_refused():
    formulation, solver = dimension_model(SPARSE, method="milp", unknown="free"), Highs()
    assert formulation.solve(solver=solver).objective == 2
    assert type(solver) is Highs
    with pytest.raises(InputError, match=r"Highs\(\)"):
        formulation.solve(solver=Highs)


@needs("glpk")
def test_glpk_by_its_programs_name_and_with_a_wrong_option():
    formulation = dimension_model(SPARSE, method="milp", unknown="free")
    assert formulation.solve(solver="glpsol").objective == 2
    with pytest.raises(SolverError, match=r"with the options \{'nonsense': 1\}"):
        formulation.solve(solver="glpk", options={"nonsense": 1})


def test_cpsat_says_that_it_has_no_duals():
    formulation = dimension_model(SPARSE)
    with pytest.raises(InputError, match="no duals"):
        formulation.dual(require(formulation, formulation.used[0] == 1))


def test_a_start_with_open_pairs_ordered_names_the_cause():
    free = dimension_model(SPARSE, unknown="free")
    require(free, free.utility("b", 0) > free.utility("c", 0))
    require(free, free.utility("b", 1) > free.utility("c", 1))
    free.solve()
    with pytest.raises(InputError, match="same `unknown`"):
        dimension_model(SPARSE, start=free.decode())


def test_a_written_model_with_free_pairs_has_the_printed_optimum(tmp_path):
    (tmp_path / "pairs.csv").write_text("better,worse\na,b\nc,d\n")
    command = [sys.executable, "-m", "prefopt", "dimension", "pairs.csv", "--unknown", "free", "--write-model", "m.lp"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert "with room for 1 objective," in said
    assert optimum_of_file("highs", tmp_path / "m.lp") == 1
