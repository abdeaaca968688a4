import contextlib
import uuid

import pytest

from prefopt.bench.dispatch import Worker


@pytest.fixture(scope="session")
def lasting_worker():
    with contextlib.closing(Worker()) as worker:
        yield worker


@pytest.fixture
def warm(lasting_worker, monkeypatch):
    """Runs are supervised as usual, by a process that has loaded the libraries once for all these tests."""

    class Borrowed(Worker):
        def __init__(self):
            super().__init__()
            self.session = uuid.uuid4().hex

        def perform(self, task):
            return lasting_worker.perform(task, self.session)

    for module in ("dispatch", "search"):
        monkeypatch.setattr(f"prefopt.bench.{module}.Worker", Borrowed)
