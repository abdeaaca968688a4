import signal
import threading

import numba
import numpy as np
import pytest

from prefopt import LimitError, Preorder, order_dimension
from prefopt.backends.compiled import compiled
from prefopt.backends.run import Run
from prefopt.dimension import deadline, portfolio
from prefopt.dimension.upper import first_fit
from prefopt.dimension.upper.local_search_threads import Walkers
from prefopt.order import utilities
from tests import orders
from tests.dimension.reference import realizes, shuffled, unsolved


def scattered(size, criteria, seed=0):
    """A Pareto order given by its covers, so that its criteria are hidden."""
    return shuffled(Preorder.from_scores(np.random.default_rng(seed).random((size, criteria))).covers)


@pytest.fixture
def early_walk(monkeypatch):
    monkeypatch.setattr(portfolio, "_WALK_START", 0.001)
    monkeypatch.setattr(portfolio, "_SECONDS_PER_PAIR", 0)


@pytest.mark.parametrize(
    ("order", "enough"),
    [(shuffled(orders.layers(12, 1, 2)), 4), (scattered(60, 4), 4), (shuffled(orders.crown(12, 4)), 6)],
)
def test_local_search_alone_goes_from_the_width_to_the_dimension(order, enough):
    pairs, bounds = unsolved(order)
    walkers = Walkers(pairs, bounds, Run())
    for _ in range(order.width + 50):
        if bounds.upper > enough:
            walkers.take_turn()
            assert realizes(pairs.poset, bounds.realizer)
    assert bounds.upper == enough


def test_one_seed_gives_one_answer_with_every_method_at_work(early_walk):
    order = Preorder.from_pairs(orders.random_bipartite(17, 0.5, 1))
    one, other = (order_dimension(order, threads=1, seed=5) for _ in range(2))
    assert one.status == "optimal" and (one.realizer, one.witness) == (other.realizer, other.witness)


@pytest.mark.parametrize("failure", [None, ZeroDivisionError])
def test_background_threads_improve_the_bound_and_end_with_the_run(early_walk, ctrl_c, failure):
    order = Preorder.from_pairs(orders.random_bipartite(50, 0.5))
    greedy = 21
    before = set(threading.enumerate())

    def progress(update):
        if update.upper < greedy and failure:
            raise failure
        if update.upper < greedy and not stopped:
            stopped.append(signal.raise_signal(signal.SIGINT))

    stopped = []
    if failure:
        with pytest.raises(failure):
            order_dimension(order, threads=3, progress=progress)
    else:
        result = order_dimension(order, threads=3, progress=progress)
        assert result.stopped == "interrupted" and result.upper < greedy
    for thread in set(threading.enumerate()) - before:
        thread.join(20)
        assert not thread.is_alive()


def test_a_loop_compiles_where_no_cache_can_be_written():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)
    with pytest.raises(RuntimeError, match="cache"):
        numba.njit(cache=True)(namespace["double"])
    assert compiled(namespace["double"], "i8(i8)", Run().check)(21) == 42


@pytest.mark.parametrize("seed", range(3))
def test_compiled_first_fit_matches_the_plain_one(seed, monkeypatch):
    pairs, _ = unsolved(scattered(150, 4, seed))
    clock = deadline.Deadline(150, Run())
    plain = first_fit.first_realizer(pairs, clock)
    monkeypatch.setattr(first_fit, "_PLAIN_STEPS", 0)
    quick = first_fit.first_realizer(pairs, clock)
    assert len(quick) == len(plain) and realizes(pairs.poset, quick)


@pytest.mark.parametrize("checks", [0, 3, 8])
def test_chains_finish_a_realizer_that_ran_out_of_time(checks, monkeypatch):
    order = scattered(150, 5)
    pairs, _ = unsolved(order)
    monkeypatch.setattr(first_fit, "_PLAIN_STEPS", 0)
    complete = first_fit.first_realizer(pairs, clock := deadline.Deadline(150, Run()))
    lateness = iter([0] * checks)
    monkeypatch.setattr(clock, "_seconds", lambda: next(lateness, 1))
    realizer = first_fit.first_realizer(pairs, clock)
    assert realizes(pairs.poset, realizer) and len(complete) <= len(realizer) <= order.width


@pytest.mark.parametrize("method", ["auto", "cpsat", "greedy", "width"])
def test_a_very_large_order_is_given_up_when_its_time_is_gone(method, monkeypatch):
    monkeypatch.setattr(deadline, "_ALWAYS_ANSWERED", 10)
    monkeypatch.setattr(deadline, "_GRACE_SECONDS", -1)
    with pytest.raises(LimitError, match="Allow more time"):
        order_dimension(scattered(40, 3), method=method, time_limit=0)


def test_a_large_order_of_scores_falls_back_on_its_criteria():
    result = order_dimension(Preorder.from_scores(np.random.default_rng(0).random((2100, 4))), time_limit=0)
    assert (result.lower, result.upper, result.stopped) == (2, 4, "time_limit")


@pytest.mark.parametrize("method", ["auto", "width"])
def test_the_quick_check_accepts_exactly_the_realizers(method, monkeypatch):
    monkeypatch.setattr(utilities, "_MANY_COLUMNS", 4)
    pairs, _ = unsolved(order := scattered(30, 3))
    utility = order_dimension(order, method=method).utility.loc[[tied[0] for tied in order.classes]]
    good = 29 - utility.to_numpy()
    rng, verdicts = np.random.default_rng(0), set()
    for trial in range(200):
        ranks, column, place = good.copy(), rng.integers(good.shape[1]), rng.integers(29)
        ranks[good[:, column] == place, column] += trial > 0
        ranks[good[:, column] == place + 1, column] -= trial > 0
        ranks = np.delete(ranks, column, axis=1) if trial % 10 == 9 else ranks
        verdicts.add(verdict := utilities._is_realizer(pairs.poset, ranks))
        assert verdict == realizes(pairs.poset, np.argsort(ranks.T, axis=1))
    assert verdicts == {True, False}
