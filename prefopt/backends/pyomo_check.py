"""Whether given values satisfy a compiled model. No solver is used.

A user's row is judged by the size of its own terms, so that 1e-10·x ≤ 0 is broken by x = 1. The model's own rows get a
solver's usual slack, because `decode` checks their meaning against the problem itself.
"""

from typing import Any

import numpy as np
import pyomo.environ as pyo

from prefopt.backends.pyomo_arrays import Compiled
from prefopt.backends.solver import Capability

_SLACK, _OWN_SLACK, _ROUNDING = 2e-6, 1e-5, 1e-12


def completed(compiled: Compiled, values: np.ndarray) -> np.ndarray:
    """With a value in range for each variable that no row or objective uses, since solvers never hear of those."""
    arrays = compiled.arrays
    used = (arrays.cost != 0) | (np.bincount(arrays.matrix.indices, minlength=len(values)) > 0)
    if arrays.hessian is not None:
        used |= np.diff(arrays.hessian.indptr) > 0
    if compiled.beyond:
        used |= ~np.isnan(values)
    return np.where(used, values, np.clip(np.nan_to_num(values), *arrays.columns))


def rounded(compiled: Compiled, values: np.ndarray) -> np.ndarray:
    """With the integer variables that are nearly whole made exactly so."""
    if compiled.arrays.integer is None:
        return values
    nearest = np.round(values) + 0.0
    return np.where(compiled.arrays.integer & (abs(values - nearest) <= _OWN_SLACK), nearest, values)


def first_fault(compiled: Compiled, values: np.ndarray) -> str | None:
    """What these values break, in words, or None. Components beyond the arrays are judged by what the model holds."""
    arrays, values = compiled.arrays, rounded(compiled, values)
    integer = np.zeros(len(values), dtype=bool) if arrays.integer is None else arrays.integer
    size = abs(values)
    for wrong, reason in (
        (~np.isfinite(values), "has no value"),
        (_excess(values, arrays.columns) > _SLACK * np.maximum(size, 1), "is {:g}, outside its bounds"),
        (integer & (values != np.round(values)), "is {:g}, which is no whole number"),
    ):
        if wrong.any():
            return f"'{compiled.variables[wrong.argmax()].name}' {reason.format(values[wrong.argmax()])}"

    # A real variable may be off by a share of its value, or be noise in place of 0. A whole number is exact.
    doubt = np.where(integer, _ROUNDING * size, _SLACK * size + np.minimum(size, _SLACK * compiled.units))
    doubt += np.finfo(float).eps * compiled.units
    weights = abs(arrays.matrix)
    allowed = np.where(compiled.added, weights @ doubt, _OWN_SLACK * (weights @ np.maximum(size, 1)))
    allowed[np.diff(weights.indptr) == 0] = _ROUNDING
    excess = _excess(arrays.matrix @ values, arrays.rows)
    if (broken := excess > allowed).any():
        row = broken.argmax()
        return f"the constraint '{compiled.constraints[row].name}' is missed by {excess[row]:.3g}"
    return next((f"'{part.name}' does not hold" for need, part in compiled.beyond if not _holds(need, part)), None)


def plainly_infeasible(compiled: Compiled) -> bool:
    """Whether some bounds cross, or a row with no free variable is false. Solvers differ on how they report these."""
    arrays = compiled.arrays
    constant = np.diff(arrays.matrix.indptr) == 0
    false = _excess(np.zeros(len(constant)), arrays.rows) > _ROUNDING
    return bool((constant & false).any() or (np.subtract(*arrays.columns) > _SLACK).any())


def _excess(values: np.ndarray, limits: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    return np.maximum(limits[0] - values, values - limits[1])


def _holds(need: Capability, component: Any) -> bool:
    if need == Capability.IRREGULAR_DOMAIN:
        return component.value in component.domain
    if need == Capability.SOS:
        members = sorted(component.get_items(), key=lambda member: member[1])
        nonzero = [place for place, (variable, _) in enumerate(members) if abs(variable.value) > _SLACK]
        return not nonzero or nonzero[-1] - nonzero[0] < component.level
    if component.ctype is pyo.Objective:
        return True
    return component.slack() >= -_OWN_SLACK * max(1, abs(pyo.value(component.body)))
