"""The offline baseline: Bradley-Terry maximum likelihood from comparisons that were not chosen by us.

A tie counts as half a win for each side. Intervals are Wald intervals from the observed information, one at a time:
they are approximate, unlike the guarantees of the elicitation methods.
"""

import math
import numbers
import time
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.special import ndtri

from prefopt.arguments import chance, whole
from prefopt.errors import InputError
from prefopt.estimation.existence import why_no_reward, why_no_strengths
from prefopt.estimation.logistic import maximise_likelihood
from prefopt.estimation.result import EstimatedReward, Strengths
from prefopt.limits import TABLE_ENTRIES as TABLE_ENTRIES
from prefopt.limits import Limit
from prefopt.mdp.features import Features
from prefopt.mdp.trajectories import Trajectories
from prefopt.order.poset import Floats

ESTIMATED_ITEMS = Limit(5_000, "items", "Leave out rarely compared items, or estimate groups separately.")
_MOST = 10**6
_ROW = "(first, second, wins, losses) or (first, second, wins, losses, ties)"


def estimate_strengths(votes: Iterable[Sequence[Any]], *, confidence: float = 0.95) -> Strengths:
    """Fit items' log-strengths to rows of (first, second, wins, losses), with ties as an optional fifth entry.

    >>> fit = estimate_strengths([("tea", "coffee", 3, 1)])
    >>> round(fit.strengths["tea"] - fit.strengths["coffee"], 6)  # ln 3
    1.098612
    >>> estimate_strengths([("tea", "coffee", 3, 0)]).reason
    "'tea' never lost to or tied with the other items, so the likelihood rises without end as they move apart."
    """
    start = time.monotonic()
    confidence, (rows, wins, losses) = chance("confidence", confidence), _counted(votes)
    index: dict[Hashable, int] = {}
    try:
        ends = np.array([[index.setdefault(item, len(index)) for item in row[:2]] for row in rows])
    except TypeError as error:
        raise InputError(f"An item is not hashable ({error}); name items by strings or numbers.") from error
    if (same := ends[:, 0] == ends[:, 1]).any():
        raise InputError(f"Row {same.argmax()} compares {rows[same.argmax()][0]!r} with itself; leave it out.")
    items = list(index)
    if reason := why_no_strengths(items, ends, wins, losses):
        return Strengths(False, None, None, reason, seconds=time.monotonic() - start)
    ESTIMATED_ITEMS.require(len(items), "These votes have")
    # An item is a trajectory of one step, in which it is the action.
    features = Features(1, len(items), 1)
    first, second = (Trajectories(ends[:, [side]], 1, len(items)) for side in (0, 1))
    strengths, intervals = _fit(features, features.differences(first, second), wins, losses, confidence)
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
    features = Features(
        whole("states", state_count, 1, _MOST),
        whole("actions", action_count, 1, _MOST),
        whole("horizon", horizon, 1, _MOST),
    )
    TABLE_ENTRIES.require(features.size, "This problem has")
    confidence, (rows, wins, losses) = chance("confidence", confidence), _counted(comparisons)
    matrix = features.differences(*Trajectories.from_pairs(rows, features.shape))
    state_names = states if isinstance(states, Sequence) else range(features.states)
    action_names = actions if isinstance(actions, Sequence) else range(features.actions)
    labels = [f"{s}/{a} at stage {h + 1}" for h in range(features.horizon) for s in state_names for a in action_names]
    if reason := why_no_reward(features, labels, matrix, wins, losses):
        return EstimatedReward(False, None, None, reason, seconds=time.monotonic() - start)
    return EstimatedReward(
        True, *_fit(features, matrix, wins, losses, confidence), None, seconds=time.monotonic() - start
    )


def _counted(votes: Iterable[Sequence[Any]]) -> tuple[list[Sequence[Any]], Floats, Floats]:
    """The rows, and their wins and losses with ties shared out."""
    rows = list(votes)
    if not rows:
        raise InputError(f"There are no comparisons; give rows of {_ROW}.")
    for number, row in enumerate(rows):
        shaped = isinstance(row, Sequence | np.ndarray) and len(row) in (4, 5)
        if not (shaped and all(isinstance(n, numbers.Real) and 0 <= float(n) < math.inf for n in row[2:])):
            raise InputError(f"Row {number} is {row!r}; give {_ROW}, with counts of 0 or more.")
    counts = np.array([(*row[2:], 0)[:3] for row in rows], dtype=float)
    return rows, counts[:, 0] + counts[:, 2] / 2, counts[:, 1] + counts[:, 2] / 2


def _fit(
    features: Features, matrix: sparse.csr_array, wins: Floats, losses: Floats, confidence: float
) -> tuple[Floats, Floats]:
    # Penalising each stage's mean picks the centred maximum. A heavy weight would drown the likelihood in rounding.
    weight = np.clip((wins + losses).sum() / features.size, 1e-12, 1)
    penalty = linalg.block_diag(
        *[np.full((features.cells, features.cells), weight / features.cells)] * features.horizon
    )
    point, covariance = maximise_likelihood(matrix, wins, losses, penalty)
    gaps = features.contrast_variances(covariance)
    variance = np.maximum(gaps.mean(axis=2) - gaps.mean(axis=(1, 2))[:, None] / 2, 0).reshape(features.shape)
    reward, margin = features.centred(point), -ndtri((1 - confidence) / 2) * np.sqrt(variance)
    return reward, np.stack([reward - margin, reward + margin], axis=-1)
