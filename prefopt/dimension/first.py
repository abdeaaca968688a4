"""The first realizer, which is always completed so that even a run with no time has an answer."""

import numpy as np

from prefopt.dimension.critical import CriticalPairs
from prefopt.dimension.heuristics import first_fit
from prefopt.order.poset import Ints, Poset
from prefopt.order.quotient import positions

_FEW_PAIRS = 50_000


def first_realizer(pairs: CriticalPairs) -> Ints:
    """Random depth-first extensions while very many pairs are left and each reverses a good share; then first fit."""
    rng = np.random.default_rng(0)
    left = np.arange(len(pairs))
    extensions = []
    while len(left) > _FEW_PAIRS:
        extensions.append(_depth_first_extension(pairs.poset, rng))
        place = positions(extensions[-1])[pairs.elements]
        missed = place[pairs.raised[left]] > place[pairs.lowered[left]]
        left = left[missed]
        if missed.mean() > 0.95:
            break
    return np.array([*extensions, *pairs.realizer(first_fit(pairs, left[np.argsort(-pairs.difficulty[left])]))])


def _depth_first_extension(poset: Poset, rng: np.random.Generator) -> Ints:
    """Each element in random order, preceded by whatever above it is still unlisted."""
    listed: list[int] = []
    seen = [False] * poset.size
    stack = rng.permutation(poset.size).tolist()
    while stack:
        element = stack.pop()
        if element < 0:
            listed.append(~element)
        elif not seen[element]:
            seen[element] = True
            stack += [~element, *poset.parents[element]]
    return np.array(listed)
