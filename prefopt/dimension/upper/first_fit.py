"""The first realizer, without which a run has no answer."""

from collections.abc import Callable, Iterator

import numpy as np

from prefopt import limits
from prefopt.backends.compiled import compiled
from prefopt.backends.run import Expired
from prefopt.dimension.deadline import Deadline
from prefopt.dimension.upper import first_fit_loop
from prefopt.dimension.upper.greedy import first_fit
from prefopt.dimension.upper.width import lifted_chains
from prefopt.order.chains import dilworth
from prefopt.order.critical_pairs import CriticalPairs, extension
from prefopt.order.poset import Ints

# First fit takes up to a step per pair and element. Below this many, plain Python is done before Numba has loaded.
_PLAIN_STEPS = 100_000_000
_CHUNK = 2000
_MANY_EXTENSIONS = 40


def first_realizer(pairs: CriticalPairs, deadline: Deadline) -> Ints:
    """First fit, hardest pairs first. If time runs out, lifted chains take the pairs that are left."""
    left: Ints = np.arange(len(pairs))
    extensions: list[Ints] = []
    try:
        deadline.hurry()
        left = np.argsort(-pairs.difficulty, kind="stable")
        if len(pairs) * len(pairs.elements) > _PLAIN_STEPS:
            for found, refused in _fitted_extensions(pairs, left, deadline.hurry):
                extensions.append(found)
                left = refused
        else:
            extensions += list(pairs.realizer(first_fit(pairs, left, deadline.hurry), deadline.hurry))
            left = left[:0]
    except Expired:
        deadline.require_wanted()
    if not len(left) and len(extensions) < _MANY_EXTENSIONS:
        return np.array(extensions)
    return _with_chains(pairs, extensions, left, deadline)


def _fitted_extensions(pairs: CriticalPairs, left: Ints, check: Callable[[], object]) -> Iterator[tuple[Ints, Ints]]:
    """Compiled first fit on a sequence of pairs, a colour at a time: each extension, and the pairs still left."""
    fill = compiled(first_fit_loop.fill, first_fit_loop.SIGNATURE, check)
    packed = [np.packbits(side, axis=1, bitorder="little") for side in (pairs.at_most, pairs.at_least)]
    empty = np.pad(packed, ((0, 0), (0, 0), (0, -packed[0].shape[1] % 8))).view("<u8")
    while len(left):
        closure, outcome = empty.copy(), np.empty(len(left), dtype=np.int8)
        raised, lowered = pairs.raised[left], pairs.lowered[left]
        for start in range(0, len(left), _CHUNK):
            check()
            fill(closure, *(values[start : start + _CHUNK] for values in (raised, lowered, outcome)))
        found = np.array(extension(pairs.poset, pairs.ends(left[outcome == first_fit_loop.ADDED])))
        left = left[outcome == first_fit_loop.REFUSED]
        yield found, left


def _with_chains(pairs: CriticalPairs, extensions: list[Ints], left: Ints, deadline: Deadline) -> Ints:
    """Lifting a chain reverses every pair that raises one of its elements. All chains together need nothing else."""
    chains = dilworth(pairs.poset).chains
    raised = set(pairs.elements[np.flatnonzero(np.bincount(pairs.raised[left]))].tolist())
    needed = [chain for chain in chains if not raised.isdisjoint(chain)]
    if len(extensions) + len(needed) > len(chains):
        extensions, needed = [], chains
    if len(needed) * pairs.poset.size > limits.UTILITY_CELLS.most:
        raise deadline.refusal()
    return np.array([*extensions, *lifted_chains(pairs.poset, needed, deadline)])
