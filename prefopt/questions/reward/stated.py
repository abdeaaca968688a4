"""A saved fit's utility and reward, once they are seen to be what its program allows."""

import numpy as np

from prefopt.order.poset import Floats, edge_array
from prefopt.order.preorder import Preorder, Relation, item_positions, quotient_of
from prefopt.questions.audit import require
from prefopt.questions.reward.record import Saved, SavedMultiplier
from prefopt.questions.reward_claims import saved_weights
from prefopt.questions.utility_claims import utility_values
from prefopt.reward.design import Design
from prefopt.reward.fit.gaps import Gaps
from prefopt.reward.fit.ladder import Ladder


def stated_fit(order: Preorder, design: Design, saved: Saved) -> tuple[Floats, Floats]:
    """The utility by item, and the coefficients (the weights, then the offset)."""
    weights = saved_weights(design, saved)
    require(weights is not None, "the reward is missing")
    assert weights is not None
    utility = utility_values(order, saved.utility, saved.objectives).astype(float)
    require(weights.shape[1] == len(saved.offset) == saved.objectives, "the reward has other objectives")
    require(max(abs(utility).max(), *map(abs, saved.offset)) < 1e101, "a number is out of range")
    require(design.has_offset or not any(saved.offset), "this form of reward has no offset")
    coefficients = np.vstack([weights, saved.offset])
    stated, whole = (saved.reward, design.public_reward) if design.form.is_plain else (saved.weights, design.shown)
    require(np.array_equal(np.array(stated), np.array(whole(weights))), "an entry that no trajectory visits is not 0")
    return utility, coefficients


def stated_gaps(order: Preorder, values: np.ndarray, gap: float, listed: list[SavedMultiplier]) -> tuple[Gaps, Floats]:
    """With each edge's multiplier. The listed pairs that are no covers are this objective's demands."""
    quotient = quotient_of(order)
    ends = quotient.class_of[item_positions(order, [item for each in listed for item in (each.better, each.worse)])]
    multipliers = dict.fromkeys(map(tuple, quotient.poset.covers.tolist()), 0.0)
    covers = len(multipliers)
    for pair, each in zip(map(tuple, ends.reshape(-1, 2).tolist()), listed, strict=True):
        declared = pair in multipliers or order.compare(each.better, each.worse) == Relation.INCOMPARABLE
        require(declared and 0 <= each.value < 1e100, f"the multiplier of {each.better!r} over {each.worse!r} is wrong")
        multipliers[pair] = each.value
    gaps, levels = Gaps(quotient, edge_array(list(multipliers)[covers:]), gap), values[quotient.representative]
    require(levels.min() >= 0 and levels.max() <= 1, "the utility does not lie between 0 and 1")
    require(gap > 0 and np.subtract(*levels[gaps.edges].T).min() >= gap - 1e-14, "the utility does not keep its gap")
    return gaps, np.array(list(multipliers.values()))


def stated_ladder(order: Preorder, values: np.ndarray, gap: float) -> Ladder:
    quotient = quotient_of(order)
    levels = values[quotient.representative]
    require((levels.min(), levels.max()) == (0, 1), "the utility does not range from 0 to 1")
    require(gap > 0 and np.diff(np.sort(levels)).min() >= gap - 1e-15, "the utility does not keep its gap")
    return Ladder(quotient, np.argsort(-levels), gap)
