"""The `verify` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from prefopt.cli.options import AsJson, option
from prefopt.cli.terminal import finish, heading, say

_HEADINGS = {"failed": "FAILED", "checked": "Checked, with no solver", "trusted": "Resting on a solver's word"}


def verify(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The input that was solved.")],
    result: Annotated[Path, typer.Argument(metavar="RESULT.json", help="What 'solve FILE --json' printed.")],
    lotteries: Annotated[Path | None, option("CSV", "The lotteries that were used, if not beside FILE.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check every claim of a saved result again, without a solver."""
    from prefopt.pipeline import verify as pipeline

    audit = pipeline.verify(file, result, lotteries)
    record = {
        "verified": not audit.failed,
        "failed": audit.failed,
        "checked": audit.confirmed,
        "trusted": audit.taken_on_trust,
    }
    finish(record, as_json, _show)
    if audit.failed:
        raise typer.Exit(1)


def _show(record: dict[str, Any]) -> None:
    say("The result holds." if record["verified"] else "The result does not hold.", "bold")
    for key, title in _HEADINGS.items():
        if record[key]:
            heading(title)
            for line in record[key]:
                say(f"  {line}")
