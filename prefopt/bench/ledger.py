"""The record of finished runs, from which a benchmark resumes."""

import json
import time
from pathlib import Path

from prefopt.errors import InputError
from prefopt.io.journal import Journal
from prefopt.questions.trial import Row, Task

# How the first release noted a run that was lost with its worker, which it called a crash.
_LOST_NOTES = ("Each Dask worker that took this run died", "The supervising process ended")
_SYNC_SECONDS = 1.0


class Ledger:
    """`runs.jsonl` has a line for each run, appended as it ends. The last line with a key counts.

    With no folder, the rows are kept in memory alone.
    """

    def __init__(self, folder: Path | None) -> None:
        self.rows: dict[str, Row] = {}
        self._journal: Journal | None = None
        self._synced = 0.0
        if folder is None:
            return
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{folder}: cannot keep results there ({error.strerror}). Choose another folder."
            ) from error
        self._journal = Journal(folder / "runs.jsonl", "prefopt-runs", 1)
        if not self._journal.path.exists() and (folder / "results.csv").exists():
            raise InputError(f"{folder} has a results.csv that no benchmark wrote there. Choose another folder.")

    def open(self) -> None:
        if self._journal:
            lines = self._journal.read()
            self.rows = {line["run"]["key"]: line["run"] for _, line in lines if "run" in line}
            if not lines:
                self._journal.append({})

    def close(self) -> None:
        if self._journal:
            self._journal.close()

    def is_done(self, task: Task) -> bool:
        """A run is tried again if it says nothing of its method: a peer was missing, or its process was taken away."""
        row = self.rows.get(task.key)
        if row is None or row["status"] in ("unavailable", "lost") or row.get("retry"):
            return False
        return not (row["status"] == "crash" and row.get("note", "").startswith(_LOST_NOTES))

    def add(self, task: Task, outcome: Row) -> Row:
        row: Row = {
            "key": task.key,
            "question": task.question,
            "instance": task.instance,
            "family": task.input.family,
            "method": task.contender.label,
            "seed": task.seed,
            "time_limit": task.time_limit,
            "options": " ".join(f"{name}={_text(value)}" for name, value in sorted(task.options.items())),
        }
        if task.input.parameters:
            row["parameters"] = task.input.parameters
        # Rows are held as they would be read back, and share their environment, which is most of their size.
        row = json.loads(json.dumps(row | outcome))
        if "environment" in outcome:
            row["environment"] = outcome["environment"]
        if self._journal:
            # Waiting for the disk takes longer than a small run. A killed process loses no line either way.
            if wait := time.monotonic() - self._synced > _SYNC_SECONDS:
                self._synced = time.monotonic()
            self._journal.append({"run": row}, wait=wait)
        self.rows[task.key] = row
        return row


def _text(value: object) -> str:
    return f"{value:g}" if type(value) in (int, float) else str(value)
