"""Choosing the questions and quotas of `planned`. All of it is heuristic but the last step, which applies the bound."""

import math

import numpy as np
from scipy import sparse
from scipy.special import expit, ndtr, ndtri

from prefopt.elicitation.noisy.belief import Belief
from prefopt.elicitation.noisy.pilot import candidates, most_informative
from prefopt.elicitation.noisy.quotas import centred_inverse, failure_bound, spans
from prefopt.elicitation.queries import Space
from prefopt.errors import SolverError
from prefopt.estimation.logistic import answer_variance
from prefopt.mdp.features import gram
from prefopt.order.poset import Floats, Ints

# Tuned on the paper's instances. Raising either by half saves under 1% of the answers.
_SWEEPS = 2
_QUESTIONS_PER_PARAMETER = 4
# About 20 s of exchanges. They are counted and not timed, so that a seed gives one design.
_EXCHANGE_WORK = 5 * 10**9


def target_variance(space: Space, epsilon: float, delta: float) -> float:
    """The variance at which normal errors in all differences r_h(i) − r_h(j) would just meet (ε, δ)."""
    return float((2 * epsilon / _quantile(space, delta)) ** 2)


def _quantile(space: Space, delta: float) -> float:
    return max(1.0, -float(ndtri(delta / (space.parameters * space.cells))))


def ideal_cost(space: Space, epsilon: float, delta: float) -> float:
    """The answers that reach that variance if every question is at even odds and they are perfectly balanced."""
    return 4 * (space.cells - 1) / target_variance(space, epsilon, delta)


def overrun(variance: Floats | float) -> Floats:
    """Answers needed over answers planned, when the log-odds behind the quotas are off by an error of this variance."""
    capped = np.minimum(variance, 30)
    return 0.5 + np.exp(capped / 2) * ndtr(np.sqrt(capped))


def _yield(logit: Floats, variance: Floats) -> Floats:
    """Information for each answer spent on a question."""
    return answer_variance(np.clip(logit, -30, 30)) / overrun(variance)


def choose_design(belief: Belief, epsilon: float, delta: float, rng: np.random.Generator) -> tuple[Ints, Ints, Ints]:
    """Questions, as first and second trajectories, and quotas for which `failure_bound` is at most δ."""
    space = belief.space
    cost = ideal_cost(space, epsilon, delta)
    count = math.ceil(np.clip(cost / 15, 1.5 * space.parameters, _QUESTIONS_PER_PARAMETER * space.parameters))
    first, second = candidates(belief, rng, 5 * count)
    blank = Belief(space, belief.mean, np.eye(space.size) * 1e3, 1e3)
    picks = most_informative(blank, first, second, _relative(_yield(*belief.predict(first, second))), count)
    first, second = first[picks], second[picks]
    for _ in range(_affordable_sweeps(space, count)):
        _exchange(belief, first, second)
    first, second = _distinct_and_spanning(belief, first, second)
    matrix, (logit, variance) = space.query_vectors(first, second), belief.predict(first, second)
    information = _allocate(space, matrix, _yield(logit, variance), epsilon, delta)
    kept = _worth_asking(space, matrix, information)
    quotas = _least_quotas(space, matrix[kept], information[kept], logit[kept], epsilon, delta)
    return first[kept], second[kept], quotas


def _affordable_sweeps(space: Space, questions: int) -> int:
    """Exchanges save about a seventh of the answers, and their time grows with the cube of the reward's size."""
    each = space.size**2 + space.horizon * (15 * space.cells**2 + 40_000)
    return min(_SWEEPS, _EXCHANGE_WORK // (questions * each))


def _relative(weights: Floats) -> Floats:
    return weights / weights.max()


def _exchange(belief: Belief, first: Ints, second: Ints) -> None:
    """Improve each question in place, a stage at a time, by the total variance that it removes."""
    space, cells = belief.space, belief.space.cells
    weights = _yield(*belief.predict(first, second))
    unit = weights.max()
    weights /= unit
    # The ridge keeps the covariance finite while a question that alone covers some direction is taken out.
    information = gram(space.query_vectors(first, second), weights) + 1e-4 * np.eye(space.size)
    covariance = np.linalg.inv(information).astype(float, copy=False)
    blocks = [slice(stage * cells, (stage + 1) * cells) for stage in range(space.horizon)]
    squares = np.array([covariance[block] @ covariance[block].T for block in blocks])
    gaps = [np.subtract.outer(belief.mean[block], belief.mean[block]) for block in blocks]
    doubts = space.contrast_variances(belief.covariance)
    for question, row in enumerate(space.query_vectors(first, second).toarray()):
        moved = covariance @ row
        gain = weights[question] / max(1 - weights[question] * (row @ moved), 1e-9)
        _update(covariance, squares, gain, moved)
        for stage, block in enumerate(blocks):
            row[block] = 0
            used, rows = np.flatnonzero(row), covariance[block]
            moved, doubt = row[used] @ covariance[used], row[used] @ belief.covariance[used]
            removed = _with_each_pair(moved @ moved, rows @ moved, squares[stage])
            own = _with_each_pair(row @ moved, moved[block], rows[:, block])
            logit = row @ belief.mean + gaps[stage]
            variance = row @ doubt + 2 * np.subtract.outer(doubt[block], doubt[block]) + doubts[stage]
            weight = _yield(logit, np.maximum(variance, 0)) / unit
            left, right = divmod(int(np.argmax(removed * weight / (1 + weight * own))), cells)
            first[question, stage], second[question, stage], weights[question] = left, right, weight[left, right]
            row[block.start + left] += 1
            row[block.start + right] -= 1
        moved += rows[left] - rows[right]
        gain = weights[question] / (1 + weights[question] * (row @ moved))
        _update(covariance, squares, -gain, moved)


def _update(covariance: Floats, squares: Floats, gain: float, vector: Floats) -> None:
    """Add gain·vvᵀ to the covariance, and keep the stages' diagonal blocks of its square in step."""
    partner = gain * (covariance @ vector + gain * (vector @ vector) / 2 * vector)
    half = vector.reshape(len(squares), -1, 1) * partner.reshape(len(squares), 1, -1)
    squares += half + half.transpose(0, 2, 1)
    covariance += np.outer(gain * vector, vector)


def _with_each_pair(base: float, cross: Floats, block: Floats) -> Floats:
    """A quadratic form at x + e_i − e_j for all i and j, from its value at x, its half-gradient and its block."""
    own = block.diagonal()
    return np.add.outer(base + own + 2 * cross, own - 2 * cross) - 2 * block


def _distinct_and_spanning(belief: Belief, first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Merge equivalent questions, and add the stages' neighbours, which cost nothing unless they are given answers."""
    lower, upper = belief.neighbours()
    first, second = np.vstack([first, lower]), np.vstack([second, upper])
    rows = belief.space.query_vectors(first, second).toarray().astype(np.int8)
    leading = rows[np.arange(len(rows)), (rows != 0).argmax(axis=1)]
    distinct = {row.tobytes(): index for index, row in enumerate(rows * leading[:, None]) if leading[index]}
    kept = list(distinct.values())
    return first[kept], second[kept]


def _allocate(space: Space, matrix: sparse.csr_array, yields: Floats, epsilon: float, delta: float) -> Floats:
    """The information wanted from each question, by multiplicative steps toward equal variances of all differences."""
    rows, power = matrix.toarray(), max(1.0, _quantile(space, delta) ** 2 / 2)
    spending = np.abs(rows).sum(axis=1) ** 2
    stages, cells = np.arange(space.horizon), np.arange(space.cells)
    best, wanted = math.inf, yields
    for _ in range(16):
        information = yields * spending / spending.sum()
        information = np.maximum(information, 1e-10 * information.max())
        covariance = centred_inverse(space, (rows.T * information) @ rows)
        variances = space.contrast_variances(covariance)
        relative = variances / variances.max()
        # This norm of the variances is, to first order, the common variance that would give the same union bound.
        typical = variances.max() * ((relative**power).sum() / (space.parameters * space.cells)) ** (1 / power)
        if typical < best:
            best, wanted = typical, information * typical / target_variance(space, epsilon, delta)
        laplacian = -(relative ** (power - 1))
        laplacian[:, cells, cells] -= laplacian.sum(axis=2)
        moved = (rows @ covariance).reshape(len(rows), len(stages), -1).transpose(1, 0, 2)
        benefit = yields * np.maximum(((moved @ laplacian) * moved).sum(axis=(0, 2)), 0)
        spending *= np.clip(benefit * spending.sum() / (benefit @ spending), 0.05, 20) ** 0.5
    return wanted


def _worth_asking(space: Space, matrix: sparse.csr_array, information: Floats) -> Ints:
    """Leave out the questions that would round up to the least quota and add little, if the rest span everything."""
    rows = matrix.toarray()
    leverage = information * np.einsum("ij,ij->i", rows @ centred_inverse(space, gram(matrix, information)), rows)
    for threshold in (0.1, 0.01, 0.5 / len(rows)):
        kept = np.flatnonzero((leverage >= threshold) | (information > 4))
        if spans(space, matrix[kept]):
            return kept
    return np.arange(len(rows))


def _least_quotas(
    space: Space, matrix: sparse.csr_array, information: Floats, logit: Floats, epsilon: float, delta: float
) -> Ints:
    """Quotas in the predicted odds, scaled by bisection to about the least that the bound accepts."""
    shares = information[:, None] / expit(np.clip(logit, -30, 30)[:, None] * [-1, 1])
    # Questions round up at different scales, so that the bound falls smoothly.
    dither = (np.arange(len(logit)) * 0.618034 % 1)[:, None]
    low, high, scale, accepted = 0.0, math.inf, 1.04, None
    for attempt in range(200):
        quotas = np.clip(scale * shares + 0.5 + dither, 2, 1e15).astype(np.int64)
        if failure_bound(space, matrix, quotas, epsilon) <= delta:
            high, accepted = scale, quotas
        else:
            low = scale
        if accepted is not None and (high < 1.003 * low or attempt >= 12):
            return accepted
        stride = 1 + 0.04 * 2 ** min(attempt, 5)
        scale = low * stride if accepted is None else math.sqrt(low * high) if low else high / stride
    raise SolverError("No quotas within 10^15 answers a question meet this accuracy. Raise epsilon.")
