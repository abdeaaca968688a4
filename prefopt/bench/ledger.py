"""The record of finished runs, from which a benchmark resumes."""

import json
from pathlib import Path

from prefopt.errors import InputError
from prefopt.io.journal import Journal
from prefopt.questions.trial import Row, Task


class Ledger:
    """`runs.jsonl` has a line for each run, appended as it ends. The last line with a key counts."""

    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{folder}: cannot keep results there ({error.strerror}). Choose another --out."
            ) from error
        self._journal = Journal(folder / "runs.jsonl", "prefopt-runs", 1)
        if not self._journal.path.exists() and (folder / "results.csv").exists():
            raise InputError(f"{folder} has a results.csv that no benchmark wrote there. Choose another --out.")
        self.rows: dict[str, Row] = {}

    def open(self) -> None:
        lines = self._journal.read()
        self.rows = {line["run"]["key"]: line["run"] for _, line in lines if "run" in line}
        if not lines:
            self._journal.append({})

    def close(self) -> None:
        self._journal.close()

    def is_done(self, task: Task) -> bool:
        """A peer that was missing is tried again, since it may have been installed."""
        return self.rows.get(task.key, {"status": "unavailable"})["status"] != "unavailable"

    def add(self, task: Task, outcome: Row) -> Row:
        options = " ".join(f"{name}={value:g}" for name, value in sorted(task.options.items()))
        names = ("key", "question", "instance", "family", "method", "seed", "time_limit")
        row = json.loads(json.dumps({name: getattr(task, name) for name in names} | {"options": options} | outcome))
        self._journal.append({"run": row})
        self.rows[task.key] = row
        return row
