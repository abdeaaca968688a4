"""Whatever a user gives as the input, as one `Reading`: a path, a DataFrame, an order or an instance."""

import dataclasses
import logging
import os
import warnings
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from prefopt.backends.run import Run
from prefopt.errors import InputError, PrefoptWarning, counted, listing
from prefopt.files import PathLike
from prefopt.io.options import Reading, ReadOptions
from prefopt.io.orders.comparisons import Repairer, Stated
from prefopt.io.read import read_file
from prefopt.mdp.instance import Instance
from prefopt.order.preorder import Preorder
from prefopt.result import status_of_bounds

Source: TypeAlias = PathLike | pd.DataFrame | Preorder | Instance

READING_KEYWORDS = tuple(option.name for option in dataclasses.fields(ReadOptions))

logger = logging.getLogger("prefopt")


def read_order(path: PathLike | pd.DataFrame, **options: Any) -> Preorder:
    """The order in a file or a DataFrame. How it was read is logged, and notices are issued as `PrefoptWarning`.

    The keywords are the command line's reading options, with `kind` for `--as`: see `docs/formats.md`.
    """
    if unknown := [name for name in options if name not in READING_KEYWORDS]:
        choices = listing(READING_KEYWORDS, len(READING_KEYWORDS))
        raise InputError(f"read_order has no option {listing(unknown)}; choose from {choices}.")
    return announce(read_source(path, ReadOptions(**options))).order


def reading_options(keywords: dict[str, Any], allowance: dict[str, Any]) -> ReadOptions:
    """A job's allowance is among its reading options only when there is a repair to spend it on."""
    return ReadOptions(**keywords, **(allowance if keywords.get("cycles") == "repair" else {}))


def announce(reading: Reading) -> Reading:
    """Log how the input was read, and warn the caller of the public function of each notice."""
    logger.info("Read %s as %s.", reading.path or "the input", reading.summary)
    for notice in reading.notices:
        warnings.warn(f"{reading.path}: {notice}" if reading.path else notice, PrefoptWarning, stacklevel=3)
    return reading


def least_repair(stated: Stated, options: ReadOptions) -> tuple[list[int], dict[str, Any]]:
    from prefopt.repair.solve import least_removal

    with Run(options.time_limit, threads=options.threads, seed=options.seed) as run:
        dropped, lower = least_removal(len(stated.labels), stated.ends, stated.signs, stated.weights, run)
        upper = stated.weights[dropped].sum()
        facts = {"status": status_of_bounds(lower, upper).value, "stopped": run.stopped(lower == upper).value}
        return np.flatnonzero(dropped).tolist(), facts | {"lower": lower}


def require_source(source: object) -> None:
    if not isinstance(source, str | os.PathLike | pd.DataFrame | Preorder | Instance):
        raise InputError(
            f"The source is a {type(source).__name__}. Give a path, a DataFrame, a Preorder or an Instance."
        )


def read_source(source: Source, options: ReadOptions, repairer: Repairer = least_repair) -> Reading:
    require_source(source)
    if isinstance(source, str | os.PathLike):
        return read_file(Path(source), options, repairer)
    if isinstance(source, pd.DataFrame):
        return read_file(source, options, repairer)
    if given := options.changed():
        raise InputError(f"{listing(given)} is for reading a file or a DataFrame. Leave it out here.")
    if isinstance(source, Preorder):
        return Reading(None, options, "order", f"an order of {counted(len(source), 'item')}", source)
    from prefopt.io.instance.read import instance_reading

    return instance_reading(source, None, options)
