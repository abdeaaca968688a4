"""Edits that read the same for CP-SAT and Pyomo, and the other solvers."""

import importlib.util
import os
import re
import shutil
import subprocess

import highspy
import pyomo.environ as pyo
import pytest
from ortools.sat.python import cp_model

_INSTALLED = {
    "glpk": (shutil.which("glpsol"), "Debian's glpk-utils"),
    "cbc": (shutil.which("cbc"), "Debian's coinor-cbc"),
    "scip": (importlib.util.find_spec("pyscipopt"), "pip install pyscipopt"),
}


def needs(solver):
    """Skips a test when the solver is absent, except in CI, where that is a failure."""
    found, source = _INSTALLED.get(solver, (True, ""))
    return pytest.mark.skipif(not found and not os.environ.get("CI"), reason=f"{solver} is not installed ({source})")


def on(*solvers):
    return pytest.mark.parametrize("solver", [pytest.param(name, marks=needs(name)) for name in solvers])


def is_cpsat(formulation):
    return isinstance(formulation.model, cp_model.CpModel)


def require(formulation, inequality):
    if is_cpsat(formulation):
        return formulation.model.add(inequality)
    row = pyo.Constraint(expr=inequality)
    formulation.model.add_component(f"side{len(formulation.model.component_map())}", row)
    return row


def aim(formulation, expression, maximise=False):
    """Replace the objective."""
    model = formulation.model
    if is_cpsat(formulation):
        (model.maximize if maximise else model.minimize)(expression)
        return
    for objective in model.component_objects(pyo.Objective):
        objective.deactivate()
    model.mine = pyo.Objective(expr=expression, sense=pyo.maximize if maximise else pyo.minimize)


def weighted(weights, terms):
    return sum(int(weight) * term for weight, term in zip(weights, terms, strict=True) if weight)


def optimum_of_file(solver, path):
    """What a solver finds when it reads the file itself, without Pyomo. None means infeasible."""
    return {"highs": _by_highs, "glpk": _by_glpk, "cbc": _by_cbc, "scip": _by_scip}[solver](path)


def _by_highs(path):
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("mip_rel_gap", 0)
    assert highs.readModel(str(path)) != highspy.HighsStatus.kError
    highs.run()
    highspy.Highs.resetGlobalScheduler(True)
    status = highs.modelStatusToString(highs.getModelStatus())
    assert status in ("Optimal", "Infeasible")
    return highs.getObjectiveValue() if status == "Optimal" else None


def _by_glpk(path):
    kind, out = "--lp" if path.suffix == ".lp" else "--freemps", path.with_suffix(".glpk")
    said = subprocess.run(["glpsol", kind, path, "-o", out], capture_output=True, text=True, check=True).stdout
    if re.search(r"HAS NO \w* ?FEASIBLE SOLUTION", said):
        return None
    assert "OPTIMAL" in out.read_text(), said
    return float(re.search(r"Objective:.*= (\S+)", out.read_text())[1])


def _by_cbc(path):
    out = path.with_suffix(".cbc")
    out.unlink(missing_ok=True)
    subprocess.run(["cbc", path, "solve", "solution", out], capture_output=True, check=True)
    verdict, value = re.match(r"(.*) - objective value (\S+)", out.read_text()).groups()
    assert verdict in ("Optimal", "Infeasible", "Integer infeasible")
    return float(value) if verdict == "Optimal" else None


def _by_scip(path):
    import pyscipopt

    scip = pyscipopt.Model()
    scip.hideOutput()
    scip.readProblem(str(path))
    # With no gap at all, SCIP may branch for ever on the last digits of a quadratic.
    scip.setParam("limits/absgap", 1e-6)
    scip.optimize()
    assert scip.getStatus() in ("optimal", "gaplimit", "infeasible")
    return None if scip.getStatus() == "infeasible" else scip.getObjVal()
