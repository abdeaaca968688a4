"""The main job: each question in turn, under one versioned heading that says what was read and how."""

import dataclasses
import hashlib
from collections.abc import Callable
from pathlib import Path

from prefopt.backends.run import Run
from prefopt.errors import LimitError
from prefopt.io.options import Reading
from prefopt.io.text import read_bytes
from prefopt.pipeline.job import Inapplicable, Job, Record
from prefopt.pipeline.orders import dimension_record, order_record
from prefopt.pipeline.policies import dominance_record, optimality_record
from prefopt.pipeline.rewards import markov_record, reward_record

RESULT_FORMAT, RESULT_VERSION = "prefopt-result", 1

QUESTIONS: dict[str, Callable[[Job], Record]] = {
    "order": order_record,
    "dimension": dimension_record,
    "dominance": dominance_record,
    "optimality": optimality_record,
    "markov": markov_record,
    "reward": reward_record,
}


def heading(reading: Reading, command: str, lotteries: Path | None = None) -> Record:
    """The keys that every saved result starts with."""
    options = {
        option.name: value
        for option in dataclasses.fields(reading.options)
        if (value := getattr(reading.options, option.name)) != option.default
    }
    source = {
        "file": reading.path.name,
        "sha256": digest(reading.path),
        "kind": reading.kind,
        "summary": reading.summary,
        "options": options,
        "notices": reading.notices,
        "repair": reading.repair,
        "lotteries": lotteries and {"file": lotteries.name, "sha256": digest(lotteries)},
    }
    return {"format": RESULT_FORMAT, "version": RESULT_VERSION, "command": command, "input": source}


def digest(path: Path) -> str:
    return hashlib.sha256(read_bytes(path)).hexdigest()


def solve_all(job: Job) -> Record:
    """Each answer under its question's name. A question that could not be answered is in `skipped`, with the reason."""
    record: Record = {}
    skipped: dict[str, str] = {}
    with Run() as run:
        for name, question in QUESTIONS.items():
            try:
                if run.interrupted:
                    skipped[name] = "The run was interrupted before this step."
                else:
                    record[name] = question(job)
            except (Inapplicable, LimitError) as error:
                skipped[name] = str(error)
        return record | {"skipped": skipped, "stopped": _stopped(record, run)}


def _stopped(record: Record, run: Run) -> str:
    return run.stopped(all(answer.get("stopped") != "time_limit" for answer in record.values())).value
