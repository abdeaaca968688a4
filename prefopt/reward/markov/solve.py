"""The entry point for the Markov dimension."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from prefopt.arguments import require_choice, require_progress
from prefopt.backends.run import Run
from prefopt.mdp.form import Form
from prefopt.mdp.instance import Instance
from prefopt.order.open_pairs import FREE, INCOMPARABLE, assuming
from prefopt.order.preorder import Preorder
from prefopt.reward.designs import Designs
from prefopt.reward.markov.advice import advised
from prefopt.reward.markov.analysis import analyse
from prefopt.reward.markov.methods import METHODS
from prefopt.reward.markov.result import MarkovResult
from prefopt.reward.unlisted.markov import decide_paths
from prefopt.status import Progress

if TYPE_CHECKING:
    from prefopt.reward.markov.model import MarkovModel


def markov_dimension(
    order: Preorder | Instance,
    trajectories: Any = None,
    *,
    features: Any = None,
    stationary: bool = False,
    next_state: bool = False,
    discount: Any = 1,
    unknown: str = "incomparable",
    method: str = "auto",
    states: Any = None,
    actions: Any = None,
    solver: Any = None,
    time_limit: float | None = 60,
    threads: int | None = None,
    seed: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> MarkovResult:
    """Whether a Markov reward can respect the order, whether one gives exactly the order, and with how few components.

    Parameters
    ----------
    order, trajectories, features, stationary, next_state, discount, unknown, states, actions
        The preferences and the form of reward, as for `fit_reward`.
    method, solver
        Components are assigned by SAT under "auto", and by `solver` under "milp".
    time_limit, threads, seed, progress
        As for `order_dimension`.

    Returns
    -------
    MarkovResult
        A reward for a yes, and a witness for a no.

    Examples
    --------
    >>> square = [[(0, a), (0, b)] for a in (0, 1) for b in (0, 1)]
    >>> result = markov_dimension(Preorder.from_pairs([(1, 0), (2, 3)], items=range(4)), square)
    >>> result.consistent, [comparison[:3] for comparison in result.witness]
    (False, [(1, '>', 0), (2, '>', 3)])
    """
    designs = Designs(order, trajectories, Form(features, discount, stationary, next_state, states, actions))
    require_progress(progress)
    method = METHODS.for_solver(method, solver)
    require_choice("unknown", unknown, (INCOMPARABLE, FREE))
    with Run(time_limit, threads=threads, seed=seed, solver=solver) as run:
        return decide(designs, unknown, method, run, progress)


def decide(
    designs: Designs, unknown: str, method: str, run: Run, progress: Callable[[Progress], object] | None
) -> MarkovResult:
    """The verdict, with advice after a no."""
    if designs.is_unlisted:
        return decide_paths(designs, unknown, method, run, progress)
    order = assuming(designs.order, unknown)
    return advised(analyse(order, designs.asked, method, run, progress), order, designs, run)


def markov_model(
    order: Preorder | Instance,
    trajectories: Any = None,
    *,
    objectives: int | None = None,
    reach: int = 100,
    features: Any = None,
    stationary: bool = False,
    next_state: bool = False,
    discount: Any = 1,
    unknown: str = "incomparable",
    states: Any = None,
    actions: Any = None,
    start: MarkovResult | None = None,
    break_symmetry: bool = False,
) -> "MarkovModel":
    """A Pyomo model of the fewest reward components that give exactly the order, to extend, solve or write.

    Parameters
    ----------
    order, trajectories, features, stationary, next_state, discount, unknown, states, actions
        As for `markov_dimension`.
    objectives
        The most components that it may use. The default is the order's width, which a Markov reward may need more than.
    reach
        Rewards lie between -reach and reach, where a preference is a lead of at least 1. What a solver proves holds
        only within this range, so a decoded `lower` comes from conflicting pairs instead. For a feature whose range
        is below 1, or 1,000 and over, it is rescaled by a power of ten: see the `bounds` of its `weight`.
    start
        A representable result for this order, to warm start from.
    break_symmetry
        As for `dimension_model`.

    Returns
    -------
    A formulation, whose `decode` gives a `MarkovResult`.

    Examples
    --------
    >>> square = [[(0, a), (0, b)] for a in (0, 1) for b in (0, 1)]
    >>> formulation = markov_model(Preorder.from_pairs([(3, 1), (3, 2), (1, 0), (2, 0)], items=range(4)), square)
    >>> formulation.reward(0, 0, 1, objective=0).fix(5)
    >>> formulation.solve().objective, float(formulation.decode().reward[0, 0, 1, 0])
    (2.0, 5.0)
    """
    from prefopt.reward.markov.model import MarkovModel

    designs = Designs(order, trajectories, Form(features, discount, stationary, next_state, states, actions))
    order, design = assuming(designs.order, unknown), designs.asked
    if objectives is None and isinstance(start, MarkovResult):
        objectives = max(order.width, start.upper or 1)
    if design.unlisted:
        from prefopt.reward.unlisted.models import PathMarkovModel

        formulation: MarkovModel = PathMarkovModel(order, design.unlisted, objectives, reach)
    else:
        formulation = MarkovModel(order, design, objectives, reach)
    formulation._prepare(start, break_symmetry)
    return formulation
