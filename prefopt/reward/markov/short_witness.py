"""Witnesses that a person can check: few comparisons, with small weights.

A fingerprint is a random linear function of a trajectory's visits, so comparisons cancel when their fingerprints do.
That only proposes a witness, which the caller checks.
"""

import contextlib
from collections.abc import Iterator

import numpy as np

from prefopt.backends.run import Expired, Run
from prefopt.backends.solver import Arrays, Tuning
from prefopt.order.poset import Bools, Ints
from prefopt.order.quotient import Quotient
from prefopt.reward.design import Design
from prefopt.reward.markov.elimination import null_lattice
from prefopt.reward.markov.witness import Witness, leads_of, weighted

_SAMPLE = 700
_MOST_STATED = 50_000
_POOL = 1000
_PROGRAMS = 3
_MOST_REDUCED, _SPARE, _INTEGER_SECONDS = 70, 20, 0.3


def short_witness(design: Design, quotient: Quotient, apart: Ints | None = None) -> Witness | None:
    """One comparison between equal visits, or two that rate the same change in opposite ways. Some items are searched.

    With `apart`, a pair of items that are not ordered, that pair is the first of the two.
    """
    marks = design.fingerprints()
    weak, strict = _comparisons(quotient)
    leading = weak[strict] if apart is None else apart[None]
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


def other_witnesses(design: Design, quotient: Quotient, known: Witness, run: Run) -> Iterator[Witness]:
    """Witnesses of the same claim, among the comparisons of the most alike trajectories and those of `known`."""
    own = np.array([(first, second) for first, _, second, _ in known])
    apart = own[[sign == "?" for _, sign, _, _ in known]]
    pool, strict = _most_alike(design, *_comparisons(quotient))
    if found := _up_to_four(design, pool, strict, apart):
        yield found
        return
    pairs = np.concatenate([own, pool])
    signs = np.array([*(sign for _, sign, _, _ in known), *np.where(strict, ">", "=")])
    leads, rng = leads_of(design, pairs), np.random.default_rng(run.seed)
    needed = signs == ("?" if len(apart) else ">")
    rows = np.append(np.zeros(leads.shape[1]), 1)
    seen = set(range(len(own)))
    for _ in range(_PROGRAMS):
        # A vertex has few weights above 0, and cheap comparisons involve few entries, so fewer still.
        cost = (1 + np.count_nonzero(leads, axis=1)) * rng.uniform(0.5, 1, len(pairs))
        program = Arrays(cost, np.vstack([leads.T, needed]), (rows, rows), (0 * cost, np.inf * cost))
        if vertex := run.solver.vertex(program, run):
            used = np.flatnonzero(vertex[0] > 1e-10)
            if found := weighted(design, pairs[used], signs[used].tolist(), vertex[0][used], run):
                yield found
            if len(seen) < len(own) + _SPARE:
                seen.update(used.tolist())
    if design.whole is not None and len(own) <= _MOST_REDUCED:
        used = np.array(sorted(seen))
        if (weights := _least_weights(leads[used], needed[used], run)) is not None:
            listed = zip(pairs[used].tolist(), signs[used].tolist(), weights, strict=True)
            yield [(first, sign, second, weight) for (first, second), sign, weight in listed if weight]


def _least_weights(leads: np.ndarray, needed: Bools, run: Run) -> list[int] | None:
    """Whole weights of a small sum under which these leads cancel.

    A vertex's weights are determinants, and grow exponentially with its size. With some comparisons to spare there is a
    lattice of solutions, and in a reduced basis of it an integer program soon finds a short one that is not negative.
    """
    if not len(basis := null_lattice(leads.T, run)):
        return None
    matrix = np.vstack([basis.T, basis @ needed]).astype(float)
    free = np.full(len(basis), np.inf)
    rows = np.append(np.zeros(len(leads)), 1), np.full(len(matrix), np.inf)
    program = Arrays(matrix[:-1].sum(axis=0), matrix, rows, (-free, free))
    # With this much room on every row, rounding cannot leave it.
    roomy = run.solver.vertex(program._replace(rows=(rows[0] + abs(matrix).sum(axis=1) / 2, rows[1])), run)
    values = start = None if roomy is None else np.rint(roomy[0])
    with Run(min(run.remaining, _INTEGER_SECONDS), threads=1) as part, contextlib.suppress(Expired):
        found = part.solver.solve_arrays(program._replace(integer=free > 0), part, Tuning(integer_gap=0.7), start=start)
        values = start if found.values is None else found.values
    return None if values is None else (np.rint(values).astype(int).astype(object) @ basis).tolist()


def _comparisons(quotient: Quotient) -> tuple[Ints, Bools]:
    """Pairs of items whose first is at least as good, and which are strict: all among the first items, then edges."""
    class_of, poset = quotient.class_of, quotient.poset
    sample = np.arange(min(len(class_of), _SAMPLE))
    if poset.is_chain:
        at_least = class_of[sample, None] <= class_of[sample]
    else:
        first, second = class_of[np.indices((len(sample),) * 2).reshape(2, -1)]
        at_least = poset.is_above(first, second).reshape(len(sample), -1)
    weak = np.argwhere(at_least & ~np.eye(len(sample), dtype=bool))
    if poset.declared is not None and len(class_of) > _SAMPLE:
        weak = np.concatenate([weak, quotient.representative[poset.edges[:_MOST_STATED]]])
    return weak, class_of[weak[:, 0]] != class_of[weak[:, 1]]


def _most_alike(design: Design, weak: Ints, strict: Bools) -> tuple[Ints, Bools]:
    """The comparisons with the shortest leads, one for each lead. A few random directions measure the lengths."""
    directions = np.random.default_rng(0).standard_normal((design.matrix.shape[1], 24))
    sketch = (design.matrix @ (design.per_range[:, None] * directions)).astype(np.float32)
    lengths = np.square(sketch[weak[:, 0]] - sketch[weak[:, 1]]).sum(axis=1)
    marks, listing = design.fingerprints(), np.lexsort((~strict, lengths))
    leads = marks[weak[listing, 0]] - marks[weak[listing, 1]]
    distinct, first = np.unique(leads, return_index=True)
    kept = listing[np.sort(first[distinct != 0])[:_POOL]]
    return weak[kept], strict[kept]


def _up_to_four(design: Design, pool: Ints, strict: Bools, apart: Ints) -> Witness | None:
    """Meeting in the middle: the sum of two comparisons, one of them strict or `apart`, is minus that of two more."""
    marks = design.fingerprints()
    pairs = np.concatenate([pool, apart])
    signs = [*np.where(strict, ">", "=").tolist(), *"?" * len(apart)]
    leads = marks[pairs[:, 0]] - marks[pairs[:, 1]]
    leading = np.arange(len(pool), len(pairs)) if len(apart) else np.flatnonzero(strict)
    one, other = np.triu_indices(len(pool))
    sums = leads[one] + leads[other]
    # First with one comparison against two, and then with two against two.
    for partners in (np.zeros(1, dtype=np.int64), leads[: len(pool)]):
        wanted = -(leads[leading, None] + partners).ravel()
        if len(hits := np.flatnonzero(np.isin(wanted, sums, kind="sort"))):
            first, partner = divmod(int(hits[0]), len(partners))
            match = int(np.argmax(sums == wanted[hits[0]]))
            chosen = [leading[first], *([partner] if partners.any() else []), one[match], other[match]]
            return [(int(pairs[k, 0]), signs[k], int(pairs[k, 1]), chosen.count(k)) for k in dict.fromkeys(chosen)]
    return None
