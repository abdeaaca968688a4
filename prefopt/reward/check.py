"""How faithfully returns reproduce an order, and the check of a conflict between comparisons. No solver is used."""

import math
from collections.abc import Sequence

import numpy as np

from prefopt.order.poset import Ints
from prefopt.order.preorder import Preorder, Relation, item_positions, quotient_of
from prefopt.order.utilities import UtilityCheck, check_ranks
from prefopt.reward.design import Design

SHOWN_PAIRS = 100
_QUADRATIC_ITEMS = 3000


def return_ranks(returns: np.ndarray, tolerance: float) -> Ints:
    """Each trajectory's rank in each objective, 0 being best. Returns within the tolerance of the next one tie."""
    sorting = np.argsort(-returns, axis=0)
    drops = -np.diff(np.take_along_axis(returns, sorting, axis=0), axis=0) > tolerance
    ranks = np.zeros(returns.shape, dtype=np.int64)
    np.put_along_axis(ranks, sorting[1:], np.cumsum(drops, axis=0), axis=0)
    return ranks


def wrong_pairs(order: Preorder, ranks: Ints) -> UtilityCheck:
    """As `check_ranks`, but in n log n time for a long total order and one objective."""
    if len(order) <= _QUADRATIC_ITEMS or ranks.shape[1] > 1 or not order.is_total:
        return check_ranks(order, ranks, SHOWN_PAIRS)
    from scipy.stats import kendalltau

    truth, found = quotient_of(order).class_of, ranks[:, 0]
    total = len(order) * (len(order) - 1) // 2
    in_truth, in_found, in_both = map(_tied_pairs, (truth, found, truth * len(order) + found))
    untied = (total - in_truth) * (total - in_found)
    lead = round(kendalltau(truth, found).statistic * math.sqrt(untied)) if untied else 0
    reversed_pairs = (total - in_truth - in_found + in_both - lead) // 2
    # If any pair is wrong, so is a pair of neighbours in this listing.
    listing = np.lexsort((found, truth))
    faults = np.flatnonzero(np.sign(np.diff(truth[listing])) != np.sign(np.diff(found[listing])))[:SHOWN_PAIRS]
    shown = np.unique(listing[np.concatenate([faults, faults + 1])])
    if not len(shown):
        return UtilityCheck(0, ())
    named = check_ranks(order.suborder(order.items[k] for k in shown), ranks[shown], SHOWN_PAIRS)
    return UtilityCheck(reversed_pairs + in_truth + in_found - 2 * in_both, named.wrong)


def _tied_pairs(keys: Ints) -> int:
    sizes = np.unique(keys, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2


def is_conflict(order: Preorder, design: Design, witness: Sequence[tuple[object, str, object, int]]) -> bool:
    """Whether these weighted comparisons are true of the order, and cannot all be true of a Markov reward.

    They cannot if the first trajectories, taken together with their weights, make exactly the same visits as the second
    ones, since then both sides earn the same. One comparison may be of an incomparable pair, which needs the first
    ahead in some objective, while the rest keep it at least level in all.
    """
    balance = np.zeros(design.matrix.shape[1], dtype=object)
    meaning = {
        ">": [Relation.BETTER],
        "=": [Relation.TIED],
        "?": [Relation.INCOMPARABLE, Relation.UNDECIDED, Relation.UNASKED],
    }
    for first, sign, second, weight in witness:
        if type(weight) is not int or weight <= 0 or order.compare(first, second) not in meaning.get(sign, []):
            return False
        visits = design.matrix[item_positions(order, [first, second])].toarray().astype(int).astype(object)
        balance += weight * (visits[0] - visits[1])
    signs = [sign for _, sign, _, _ in witness]
    return not balance.any() and signs.count("?") <= 1 and set(signs) - {"="} != set()
