import os
import signal
import threading
import time

import numpy as np
import psutil
import pytest
from scipy import sparse

from prefopt import SolverError
from prefopt.backends import dense
from prefopt.backends.run import Expired, Run
from prefopt.backends.stoppable import stoppable


def test_a_worker_is_kept_and_its_errors_reach_the_caller():
    worker = stoppable(Run(), os.getpid)
    with pytest.raises(ZeroDivisionError):
        stoppable(Run(), divmod, 1, 0)
    assert stoppable(Run(), os.write, 1, b"noise") == 5
    assert stoppable(Run(), os.getpid) == worker != os.getpid()


def test_work_is_killed_at_the_limit():
    worker = stoppable(Run(), os.getpid)
    with pytest.raises(Expired):
        stoppable(Run(0.05), time.sleep, 3600)
    assert not psutil.pid_exists(worker)


def test_work_is_killed_by_ctrl_c(ctrl_c):
    with Run() as run, pytest.raises(Expired):
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        stoppable(run, time.sleep, 3600)
    assert run.stopped(False) == "interrupted"


def test_a_worker_that_dies_is_reported_and_replaced():
    with pytest.raises(SolverError, match="status 3"):
        stoppable(Run(), os._exit, 3)
    assert stoppable(Run(), abs, -2) == 2


def test_large_products_are_right_or_stopped():
    rng = np.random.default_rng(0)
    left, right = rng.random((3100, 1000)), rng.random((1000, 1000))
    visits = sparse.csr_array(left > 0.9, dtype=float)
    assert np.allclose(dense.product(left, right, Run()), left @ right)
    assert (dense.gram_of(visits, Run()) == (visits.T @ visits).toarray()).all()
    for work in (lambda run: dense.product(left, right, run), lambda run: dense.gram_of(visits, run)):
        with pytest.raises(Expired):
            work(Run(0))
