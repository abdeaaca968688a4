"""The choice of realizer and of the gap ε, on which the fit depends."""

import contextlib
import dataclasses
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from prefopt import limits
from prefopt.arguments import require_choice
from prefopt.backends.run import Expired, Run
from prefopt.dimension.solve import order_dimension
from prefopt.dimension.upper.width import width_realizer
from prefopt.errors import InputError, LimitError, PrefoptWarning
from prefopt.mdp.probability import as_number
from prefopt.order.extensions import numbered_extensions
from prefopt.order.pareto import ParetoPoset, pareto_quotient
from prefopt.order.poset import Ints
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.order.quotient import Quotient
from prefopt.order.utilities import check_ranks
from prefopt.reward.design import Design
from prefopt.reward.fit.gaps import Gaps
from prefopt.reward.fit.ladder import Ladder
from prefopt.reward.markov.result import MarkovResult
from prefopt.status import Stopped

NAMED = ("minimum", "width")
_MANY_CLASSES = 1000


@dataclass(frozen=True, eq=False)
class Choice:
    """`returns`, if known, are each extension's exact Markov utility. `complete` is false after a time-out."""

    extensions: Ints
    gap: float
    source: str
    returns: np.ndarray | None = None
    complete: bool = True


@dataclass(frozen=True, eq=False)
class Objectives:
    """As `Choice`, with the utilities that each objective allows."""

    allowed: Sequence[Ladder | Gaps]
    source: str
    returns: np.ndarray | None = None
    complete: bool = True


def checked_gap(min_gap: Any, classes: int) -> float | None:
    if min_gap is None:
        return None
    gap, largest = as_number(min_gap, "min_gap"), Fraction(1, max(classes - 1, 1))
    if not float(min(gap, 2)) > 0 or gap > largest * (1 + 1e-12):
        raise InputError(
            f"The gap {min_gap} does not fit {classes:,} classes in a row between 0 and 1. "
            f"It must be above 0, and the largest allowed is {largest} = {float(largest):.6g}."
        )
    return float(min(gap, largest))


def choose(
    order: Preorder, design: Design, realizer: Any, gap: float | None, run: Run, known: MarkovResult | None = None
) -> Choice:
    """`known` saves deciding again whether a Markov reward represents the order."""
    poset = quotient_of(order).poset
    # Half of the range goes to even steps, so that the fit cannot hide in a tiny gap and turn constant.
    usual = gap or 0.5 / (poset.size - 1)
    if isinstance(realizer, str):
        require_choice("realizer", realizer, NAMED)
        return (
            _minimum(order, usual, run, 0.8) if realizer == "minimum" else Choice(width_realizer(poset), usual, "width")
        )
    if realizer is not None:
        extensions = numbered_extensions(order, realizer)
        if wrong := check_ranks(order, np.argsort(extensions, axis=1).T[quotient_of(order).class_of], 1).wrong:
            raise InputError(
                f"These extensions are no realizer: all put the incomparable {wrong[0].first!r} and "
                f"{wrong[0].second!r} the same way round. Add one that reverses them."
            )
        return Choice(extensions, usual, "given")
    total = Choice(np.arange(poset.size)[None], usual, "total")
    if poset.is_chain and gap:
        return total

    markov, complete = decide_markov(order, design, run, known)
    if markov and markov._levels is not None:
        return _exact(order, design, markov._levels, usual, gap, run, complete)
    if poset.is_chain:
        return dataclasses.replace(total, complete=complete)
    if isinstance(poset, ParetoPoset) and poset.size > limits.MATRIX_CLASSES.most:
        return Choice(np.array(poset.criterion_extensions()), usual, "given", complete=complete)
    from prefopt.reward.fit.realizer_search import improved_realizer

    start = _minimum(order, usual, run, 0.5)
    with Run(0.8 * run.remaining, seed=run.seed) as part:
        extensions = improved_realizer(design, quotient_of(order), start.extensions, usual, part)
        return Choice(extensions, usual, "search", complete=complete and start.complete and not part.expired)


def decide_markov(
    order: Preorder, design: Design, run: Run, known: MarkovResult | None
) -> tuple[MarkovResult | None, bool]:
    """Whether a reward of this form represents the order, and whether there was time enough to ask."""
    with contextlib.suppress(Expired):
        markov = _markov(order, design, run, known)
        if markov is None or markov.representable is None:
            warnings.warn(
                "It is undecided whether a Markov reward fits this order exactly.", PrefoptWarning, stacklevel=5
            )
        return markov, markov is None or markov.stopped == Stopped.FINISHED
    return None, False


def _markov(order: Preorder, design: Design, run: Run, known: MarkovResult | None) -> MarkovResult | None:
    from prefopt.reward.markov.analysis import analyse

    if known and known.representable is not None:
        return known
    with Run(0.6 * run.remaining, threads=run.threads, seed=run.seed) as part:
        found, scored = known, None
        with contextlib.suppress(LimitError):
            scored = _by_criterion(order, design, part)
            # An order that is not total needs two components.
            if scored and scored.upper == 2:
                return scored
            found = known or analyse(order, design, "auto", part)
    if scored and not (found and found.upper and found.upper <= (scored.upper or 0)):
        return dataclasses.replace(scored, stopped=found.stopped) if found else scored
    return found


def _by_criterion(order: Preorder, design: Design, run: Run) -> MarkovResult | None:
    """For a large order made from scores: a component for each column, if each one's ranking is Markov by itself.

    This compares no pairs, so it works at any size.
    """
    from prefopt.reward.markov.analysis import analyse

    quotient, levels = quotient_of(order), []
    if not isinstance(poset := quotient.poset, ParetoPoset) or poset.is_chain or poset.size <= _MANY_CLASSES:
        return None
    for ranks in {column.tobytes(): column for column in poset.ranks.T if column.any()}.values():
        alone = pareto_quotient(ranks[quotient.class_of, None])
        if (found := analyse(Preorder(order.items, alone), design, "auto", run)._levels) is None:
            return None
        levels.append(found[alone.class_of[quotient.representative], 0])
    return MarkovResult(True, True, lower=2, upper=len(levels), _levels=np.column_stack(levels))


def _minimum(order: Preorder, gap: float, run: Run, share: float) -> Choice:
    found = order_dimension(order, time_limit=share * run.remaining, threads=run.threads, seed=run.seed)
    extensions = np.argsort(-found.utility.to_numpy()[quotient_of(order).representative].T, axis=1)
    return Choice(extensions, gap, "minimum", complete=found.stopped == Stopped.FINISHED)


def _exact(
    order: Preorder, design: Design, levels: np.ndarray, usual: float, gap: float | None, run: Run, complete: bool
) -> Choice:
    """The extensions that a representing reward's returns give, and the gap that their widest-spaced rewards leave."""
    quotient = quotient_of(order)
    # Breaking each objective's ties by the others in turn is the limit of adding a little of them, so it stays Markov.
    extensions = np.array([np.lexsort((*-levels.T, -own)) for own in levels.T])
    steps = [np.column_stack([extension[:-1], extension[1:]]) for extension in extensions]
    spaced, margin = widest_spacing(design, quotient, levels, steps, run)
    return Choice(extensions, gap or min(usual, 0.9 * margin), "markov", spaced, complete)


def widest_spacing(
    design: Design, quotient: Quotient, levels: np.ndarray, each_edges: list[Ints], run: Run
) -> tuple[np.ndarray | None, float]:
    """Returns by trajectory from 0 to 1 that keep each objective's edges widest apart, and the least gap on one.

    If they are not found, None and a margin that limits nothing.
    """
    from prefopt.reward.markov.cone import spaced_returns

    # A single component is the widest already.
    spaced = levels if len(each_edges) == 1 else spaced_returns(design, quotient, each_edges, run)
    if spaced is None:
        return None, np.inf
    spaced = (spaced - spaced.min(axis=0)) / np.ptp(spaced, axis=0)
    margin = min(np.subtract(*own[edges.T]).min() for own, edges in zip(spaced.T, each_edges, strict=True))
    return spaced[quotient.class_of], float(margin)
