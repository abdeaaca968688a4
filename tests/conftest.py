import contextlib
import json
import signal
import uuid
from types import SimpleNamespace

import pytest
from hypothesis import settings

from prefopt.cli.app import execute

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or JSON to a file in a scratch folder, and return its path."""

    def write(content, name="in.csv"):
        if isinstance(content, dict):
            content = json.dumps(content)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


class CommandLine:
    """Runs commands in this process."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments):
        status = execute([str(argument) for argument in arguments])
        return SimpleNamespace(status=status, **self._capsys.readouterr()._asdict())

    def text(self, *arguments):
        done = self(*arguments)
        assert done.status == 0, done.err
        return done.out

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"), parse_constant=pytest.fail)

    def refusal(self, *arguments):
        done = self(*arguments)
        assert (done.status, done.out) == (2, ""), done.err
        return done.err


@pytest.fixture
def cli(capsys):
    return CommandLine(capsys)


@pytest.fixture
def ctrl_c():
    """Python's own handler, which a process started in the background does not have."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.fixture(scope="session")
def lasting_worker():
    from prefopt.bench.dispatch import Worker

    with contextlib.closing(Worker()) as worker:
        yield worker


@pytest.fixture
def warm(lasting_worker, monkeypatch):
    """A benchmark's runs are supervised as usual, by a process that loads the libraries once for all the tests."""

    class Borrowed(type(lasting_worker)):
        def __init__(self):
            super().__init__()
            self.session = uuid.uuid4().hex

        def rows(self, batch, session=""):
            return lasting_worker.rows(batch, self.session)

    for module in ("dispatch", "search"):
        monkeypatch.setattr(f"prefopt.bench.{module}.Worker", Borrowed)
