"""Why a Bradley-Terry likelihood has no single finite maximum, in words; or None if it has one."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from prefopt.backends.run import Run
from prefopt.backends.solver import Arrays
from prefopt.errors import SolverError, counted, listing
from prefopt.mdp.features import Features, gram
from prefopt.order.poset import Floats, Ints
from prefopt.status import Status


def why_no_strengths(items: Sequence[Hashable], ends: Ints, wins: Floats, losses: Floats) -> str | None:
    """Ford's condition: the maximum exists iff a chain of wins or ties leads from every item to every other."""
    winner, loser = np.vstack([ends[wins > 0], ends[losses > 0, ::-1]]).T
    graph = sparse.csr_array((np.ones(len(winner)), (winner, loser)), shape=(len(items), len(items)))

    def members(chosen: Ints) -> str:
        return listing([items[index] for index in np.flatnonzero(chosen).tolist()])

    count, group = connected_components(graph, connection="weak")
    if count > 1:
        return (
            f"The comparisons are disconnected: none joins {members(group == np.bincount(group).argmin())} to the "
            f"other items. The {count:,} groups have no common scale until they are compared."
        )
    count, group = connected_components(graph, connection="strong")
    if count == 1:
        return None
    across, sizes = group[winner] != group[loser], np.bincount(group)
    extremes = [(each, "lost to") for each in np.setdiff1d(group, group[loser[across]])]
    extremes += [(each, "beat") for each in np.setdiff1d(group, group[winner[across]])]
    smallest, verb = min(extremes, key=lambda extreme: sizes[extreme[0]])
    return (
        f"{members(group == smallest)} never {verb} or tied with the other items, so the likelihood rises without "
        "end as they move apart."
    )


def why_no_reward(
    features: Features, labels: Sequence[str], matrix: sparse.csr_array, wins: Floats, losses: Floats
) -> str | None:
    """The query vectors must span all parameters, and no reward may fit every answer with some strictly."""
    information = gram(matrix, (wins + losses > 0).astype(float))
    if features.parameters and not information.diagonal().all():
        unseen = [labels[entry] for entry in np.flatnonzero(information.diagonal() == 0).tolist()]
        return f"No comparison has just one side visit {listing(unseen)}, so the reward there could be anything."
    if missing := features.parameters - np.linalg.matrix_rank(information, hermitian=True):
        return (
            f"The comparisons are disconnected: they leave {counted(int(missing), 'direction')} of the reward's "
            f"{features.parameters:,} undetermined. Compare more varied trajectories."
        )
    # More answers never destroy a maximum, and a sample settles most large logs at a fraction of the LP's cost.
    stride = len(wins) // (20 * features.size)
    if stride > 2 and why_no_reward(features, labels, matrix[::stride], wins[::stride], losses[::stride]) is None:
        return None
    direction = _separating_direction(matrix, wins, losses)
    if direction is None:
        return None
    stages = direction.reshape(features.horizon, -1)
    moved = (stages - np.median(stages, axis=1, keepdims=True)).ravel()
    named = [labels[entry] for entry in np.argsort(-np.abs(moved), kind="stable") if abs(moved[entry]) > 1e-7]
    return (
        f"The answers are separable: moving the reward at {listing(named)} ever further fits some better and none "
        "worse, so the likelihood has no maximum. More answers, with some upsets among them, would give it one."
    )


def _separating_direction(matrix: sparse.csr_array, wins: Floats, losses: Floats) -> Floats | None:
    """A direction that raises some winners' log-odds and lowers none. The LP's value is 1 if one exists, else 0."""
    one_sided = (wins > 0) != (losses > 0)
    if not one_sided.any():
        return None
    favoured = matrix[one_sided] * np.sign(wins - losses)[one_sided, None]
    contested, total = matrix[(wins > 0) & (losses > 0)], favoured.sum(axis=0)
    rows = sparse.vstack([favoured, contested, sparse.csr_array(total[None])])
    lower = np.r_[np.zeros(rows.shape[0] - 1), -np.inf]
    upper = np.r_[np.full(favoured.shape[0], np.inf), np.zeros(contested.shape[0]), 1]
    free, run = np.full(len(total), np.inf), Run(threads=1)
    outcome, direction, _ = run.solver.solve_arrays(Arrays(-total, rows, (lower, upper), (-free, free)), run)
    if outcome.status != Status.OPTIMAL or direction is None:
        raise SolverError(f"The LP that tests whether an estimate exists ended with the status '{outcome.status}'.")
    return direction / np.abs(direction).max() if total @ direction > 0.5 else None
