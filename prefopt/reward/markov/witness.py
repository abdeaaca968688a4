"""A few comparisons that no Markov reward can satisfy together."""

import math
from collections import Counter

import numpy as np

from prefopt.backends.run import Run
from prefopt.backends.solver import Arrays
from prefopt.order.poset import Ints
from prefopt.order.quotient import Quotient
from prefopt.reward.design import Design
from prefopt.reward.markov.cone import Conflict, Undecided
from prefopt.reward.markov.elimination import independent_columns, null_vectors
from prefopt.reward.markov.lattice import Lattice

# (first item, ">" or "=" or "?", second item, weight), with items as positions.
Witness = list[tuple[int, str, int, int]]

_SAMPLE = 700
_TIE_ROWS = 2000


def short_witness(design: Design, quotient: Quotient, apart: Ints | None = None) -> Witness | None:
    """One comparison between equal visits, or two that rate the same change in opposite ways. Some items are searched.

    With `apart`, an incomparable pair of classes, that pair is the first of the two.
    """
    marks, class_of, poset = design.fingerprints(), quotient.class_of, quotient.poset
    sample = np.arange(min(len(marks), _SAMPLE))
    if poset.is_chain:
        at_least = class_of[sample, None] <= class_of[sample]
    else:
        first, second = class_of[np.indices((len(sample),) * 2).reshape(2, -1)]
        at_least = poset.is_above(first, second).reshape(len(sample), -1)
    weak = np.argwhere(at_least & ~np.eye(len(sample), dtype=bool))
    strict = class_of[weak[:, 0]] != class_of[weak[:, 1]]
    leading = weak[strict] if apart is None else quotient.representative[apart][None]
    sign = ">" if apart is None else "?"
    wanted = marks[leading[:, 1]] - marks[leading[:, 0]]
    if not wanted.all():
        one, other = leading[np.argmin(wanted != 0)].tolist()
        return [(one, sign, other, 1)]
    _, here, there = np.intersect1d(wanted, marks[weak[:, 0]] - marks[weak[:, 1]], return_indices=True)
    if not len(here):
        return None
    best = here.argmin()
    (a, b), (c, d) = leading[here[best]].tolist(), weak[there[best]].tolist()
    return [(a, sign, b, 1), (c, ">" if strict[there[best]] else "=", d, 1)]


def explain(conflict: Conflict, design: Design, quotient: Quotient, lattice: Lattice, run: Run) -> Witness:
    """A conflict with at most one demand, in items, with the ties that it leans on and with its chains joined up."""
    pairs = quotient.representative[conflict.pairs].tolist()
    signs = ["?"] * len(conflict.demands) + [">"] * (len(pairs) - len(conflict.demands))
    leads = _leads(design, np.array(pairs)).astype(object)
    ties, tie_weights, factor = _balancing_ties(
        design, lattice.ties, np.array(conflict.weights, dtype=object) @ leads, run
    )
    weights = Counter(
        {(a, b, sign): factor * w for (a, b), sign, w in zip(pairs, signs, conflict.weights, strict=True)}
    )
    for (one, other), weight in zip(ties.tolist(), tie_weights, strict=True):
        weights[(one, other, "=") if weight > 0 else (other, one, "=")] += abs(weight)
    _join_chains(weights)
    common = math.gcd(*weights.values())
    return [(one, sign, other, weight // common) for (one, other, sign), weight in (+weights).items()]


def _leads(design: Design, pairs: Ints) -> Ints:
    return (design.matrix[pairs[:, 0]] - design.matrix[pairs[:, 1]]).toarray().astype(np.int64)


def _balancing_ties(design: Design, ties: Ints, left: np.ndarray, run: Run) -> tuple[Ints, list[int], int]:
    """Few ties, weights for them, and a positive factor, such that their leads cancel `factor * left`."""
    if not left.any():
        return ties[:0], [], 1
    marks = design.fingerprints()
    ties = ties[np.unique(abs(marks[ties[:, 0]] - marks[ties[:, 1]]), return_index=True)[1]]
    spanning = ties[:0]
    for start in range(0, len(ties), _TIE_ROWS):
        run.check()
        pool = np.concatenate([spanning, ties[start : start + _TIE_ROWS]])
        leads = _leads(design, pool).T
        # The least total weight tends to use the fewest ties.
        target = -(left / abs(left).max()).astype(float)
        both_ways, ones = np.hstack([leads, -leads]).astype(float), np.ones(2 * len(pool))
        if vertex := run.solver.vertex(Arrays(ones, both_ways, (target, target), (0 * ones, np.inf * ones)), run):
            used = np.flatnonzero(vertex[0].reshape(2, -1).max(axis=0) > 1e-10)
            circuits = null_vectors(np.column_stack([leads[:, used].astype(object), left]), run)
            if len(circuits) == 1 and (factor := circuits[0, -1]):
                return pool[used], (circuits[0, :-1] * (1 if factor > 0 else -1)).tolist(), abs(factor)
        spanning = pool[independent_columns(leads, run)]
    raise Undecided


def _join_chains(weights: Counter[tuple[int, int, str]]) -> None:
    """Replace a ≥ b and b ≥ c by a ≥ c wherever the two have one weight."""
    while True:
        live = [key for key, weight in weights.items() if weight and key[2] != "?"]
        link = next(((p, q) for p in live for q in live if p[1] == q[0] and weights[p] == weights[q]), None)
        if link is None:
            return
        upper, lower = link
        if upper[0] != lower[1]:
            weights[upper[0], lower[1], "=" if upper[2] == lower[2] == "=" else ">"] += weights[upper]
        del weights[upper], weights[lower]
