"""A forked child must be able to solve, and to exit, whatever its parent has begun."""

import os
import subprocess
import sys

import pytest

AFTER_SOLVING = """
import prefopt, prefopt.generators
from prefopt.backends.run import Run
from prefopt.backends.stoppable import stoppable
problem = prefopt.generators.planted_reward(2, 2, 2)
def work():
    assert prefopt.markov_dimension(problem.order, problem.trajectory_array(), threads=1).representable
    assert stoppable(Run(), os.getppid) == os.getpid()
work()
"""
WHILE_COMPILING = """
import contextlib
from prefopt.backends.compiled import compiled
def double(x):
    return 2 * x
def work():
    assert compiled(double, "int64(int64)", lambda: None)(2) == 4
with contextlib.suppress(ZeroDivisionError):
    compiled(double, "int64(int64)", lambda: 1 / 0)
"""
FORK = """
if not (child := os.fork()):
    signal.alarm(50)
    work()
    sys.exit(0)
status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
work()
sys.exit(abs(status))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="This system does not fork.")
@pytest.mark.parametrize("before", [AFTER_SOLVING, WHILE_COMPILING], ids=["after solving", "while compiling"])
def test_a_forked_child_works_and_exits(before):
    done = subprocess.run([sys.executable, "-c", "import os, signal, sys" + before + FORK], capture_output=True)
    assert done.returncode == 0, done.stderr
