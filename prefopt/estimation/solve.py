"""The offline baseline: Bradley-Terry maximum likelihood from comparisons that were not chosen by us.

A tie counts as half a win for each side. Intervals are Wald intervals from the observed information, one at a time:
they are approximate, unlike the guarantees of the elicitation methods.
"""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from prefopt.arguments import chance
from prefopt.estimation.comparisons import Comparisons, of_items, of_trajectories
from prefopt.estimation.existence import why_no_reward, why_no_strengths
from prefopt.estimation.logistic import maximise_likelihood
from prefopt.estimation.result import EstimatedReward, Strengths
from prefopt.limits import Limit
from prefopt.order.poset import Floats

ESTIMATED_ITEMS = Limit(5_000, "items", "Leave out rarely compared items, or estimate groups separately.")


def estimate_strengths(votes: Iterable[Sequence[Any]], *, confidence: float = 0.95) -> Strengths:
    """Fit items' log-strengths to rows of (first, second, wins, losses), with ties as an optional fifth entry.

    >>> fit = estimate_strengths([("tea", "coffee", 3, 1)])
    >>> round(fit.strengths["tea"] - fit.strengths["coffee"], 6)  # ln 3
    1.098612
    >>> estimate_strengths([("tea", "coffee", 3, 0)]).reason
    "'tea' never lost to or tied with the other items, so the likelihood rises without end as they move apart."
    """
    start = time.monotonic()
    confidence = chance("confidence", confidence)
    items, ends, rows = of_items(votes)
    if reason := why_no_strengths(items, ends, rows.wins, rows.losses):
        return Strengths(False, None, None, reason, seconds=time.monotonic() - start)
    ESTIMATED_ITEMS.require(len(items), "These votes have")
    strengths, intervals = _fit(rows, confidence)
    bounds = {item: (low, high) for item, (low, high) in zip(items, intervals.reshape(-1, 2).tolist(), strict=True)}
    return Strengths(
        True, dict(zip(items, strengths.ravel().tolist(), strict=True)), bounds, None, seconds=time.monotonic() - start
    )


def estimate_reward(
    comparisons: Iterable[Sequence[Any]],
    *,
    states: int | Sequence[str],
    actions: int | Sequence[str],
    horizon: int,
    confidence: float = 0.95,
) -> EstimatedReward:
    """Fit a Markov reward to rows as for `estimate_strengths`, whose items are trajectories of (state, action) numbers.

    `states` and `actions` are counts, or the names to use in `reason`.

    >>> rows = [([(0, 0)], [(0, 1)], 1, 3)]
    >>> estimate_reward(rows, states=1, actions=2, horizon=1).reward.round(3).tolist()
    [[[-0.549, 0.549]]]
    """
    start = time.monotonic()
    state_count, action_count = (len(each) if isinstance(each, Sequence) else each for each in (states, actions))
    confidence = chance("confidence", confidence)
    votes = of_trajectories(comparisons, state_count, action_count, horizon)
    features = votes.features
    state_names = states if isinstance(states, Sequence) else range(features.states)
    action_names = actions if isinstance(actions, Sequence) else range(features.actions)
    labels = [f"{s}/{a} at stage {h + 1}" for h in range(features.horizon) for s in state_names for a in action_names]
    if reason := why_no_reward(features, labels, votes.matrix, votes.wins, votes.losses):
        return EstimatedReward(False, None, None, reason, seconds=time.monotonic() - start)
    return EstimatedReward(True, *_fit(votes, confidence), None, seconds=time.monotonic() - start)


def _fit(votes: Comparisons, confidence: float) -> tuple[Floats, Floats]:
    point, covariance = maximise_likelihood(votes.matrix, votes.wins, votes.losses, votes.centring)
    reward = votes.features.centred(point)
    return reward, votes.intervals(reward, covariance, confidence)
