"""Re-checking a saved `solve` result against its input, with no solver loaded."""

import functools
from collections.abc import Callable
from pathlib import Path

from prefopt.errors import InputError, LimitError, PrefoptError
from prefopt.io.documents import read_document
from prefopt.io.options import ReadOptions
from prefopt.io.read import read_file
from prefopt.pipeline.job import Job, Record
from prefopt.pipeline.solve import RESULT_FORMAT, RESULT_VERSION, digest
from prefopt.pipeline.verify import orders, policies, rewards
from prefopt.pipeline.verify.audit import Audit, Refuted, require, same

_CHECKS: dict[str, Callable[[Audit, Job, Record], None]] = {
    "order": orders.check_order,
    "dimension": orders.check_dimension,
    "dominance": policies.check_dominance,
    "optimality": policies.check_optimality,
    "markov": rewards.check_markov,
    "reward": rewards.check_reward,
}


def verify(path: Path, result: Path, lotteries: Path | None = None) -> Audit:
    saved = read_document(result, RESULT_FORMAT, RESULT_VERSION, parse_float=float)
    if saved.get("command") != "solve":
        raise InputError(
            f"{result}: only a result of 'solve' can be verified. Save one with: prefopt solve FILE --json"
        )
    audit, sha256 = Audit(), digest(path)
    jobs: list[Job] = []
    _guarded(audit, "input", lambda: jobs.append(_reread(audit, path, sha256, saved, lotteries)))
    for job in jobs:
        for name, check in _CHECKS.items():
            if name in saved:
                _guarded(audit, name, functools.partial(check, audit, job, saved[name]))
    return audit


def _guarded(audit: Audit, section: str, check: Callable[[], None]) -> None:
    """An altered file can hold anything anywhere, and whatever that breaks is a failed claim."""
    audit.section = section
    try:
        check()
    except (LimitError, _LotteriesNeeded):
        raise
    except Refuted as error:
        audit.failed.append(f"{section}: {error}")
    except (PrefoptError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        audit.failed.append(f"{section}: the record is malformed ({type(error).__name__}: {error})")


class _LotteriesNeeded(InputError):
    pass


def _reread(audit: Audit, path: Path, sha256: str, saved: Record, lotteries: Path | None) -> Job:
    source = saved["input"]
    require(source["sha256"] == sha256, f"{path.name} is not the file that was solved: its hash differs")
    if source["lotteries"]:
        lotteries = lotteries or path.with_name(source["lotteries"]["file"])
        if not lotteries.exists():
            raise _LotteriesNeeded(f"The result used the lotteries in {lotteries.name}. Give them with --lotteries.")
        require(source["lotteries"]["sha256"] == digest(lotteries), f"{lotteries.name} is not the file that was used")
    options, repair = ReadOptions(**source["options"]), source["repair"]
    require(
        (options.cycles == "repair" and source["kind"] in ("pairs", "votes")) == bool(repair), "the repair is missing"
    )
    reading = read_file(path, options, repair)
    same("kind", source["kind"], reading.kind)
    same("the questions", {*saved["skipped"], *(name for name in _CHECKS if name in saved)}, set(_CHECKS))
    audit.checked("the file's hash, and the file read again as recorded")
    if repair:
        same("the repair", repair, reading.repair)
        orders.require_bounds(repair)
        audit.checked(f"without the dropped comparisons, of weight {repair['upper']}, the rest form an order")
        audit.trusted(f"a weight of at least {repair['lower']} must be dropped (HiGHS)", repair["lower"] > 0)
    return Job(reading, time_limit=None, lotteries_file=lotteries if source["lotteries"] else None)
