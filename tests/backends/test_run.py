import signal
import subprocess
import sys
import threading

import pytest

from prefopt import InputError
from prefopt.backends.run import Expired, Run


def test_ctrl_c_ends_the_run_and_those_around_it(ctrl_c):
    with Run() as outer:
        with Run(60) as inner:
            signal.raise_signal(signal.SIGINT)
        assert inner.stopped(False) == outer.stopped(True) == "interrupted"
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert not Run().expired


def test_an_inner_run_gets_no_more_time_than_the_outer():
    with Run(0):
        assert Run(60).expired
        assert Run(60).stopped(False) == "time_limit"


def test_supervised_work_is_cancelled_at_the_limit():
    cancelled = threading.Event()
    assert Run(0.2).supervise(lambda: cancelled.wait(30), cancelled.set)


def test_work_that_ignores_cancelling_is_left_behind():
    release = threading.Event()
    with pytest.raises(Expired):
        Run(0.05).supervise(lambda: release.wait(30))
    release.set()


def test_supervised_errors_reach_the_caller():
    with pytest.raises(ZeroDivisionError):
        Run().supervise(lambda: 1 / 0)


@pytest.mark.parametrize("options", [{"time_limit": -1}, {"time_limit": float("nan")}, {"threads": 0}, {"seed": -1}])
def test_bad_allowances_are_refused(options):
    with pytest.raises(InputError):
        Run(**options)


@pytest.mark.parametrize("modules", [("highs", "cpsat"), ("cpsat", "highs")])
def test_solvers_share_a_process_in_either_order(modules):
    code = "; ".join(f"import prefopt.backends.{name}" for name in modules)
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
