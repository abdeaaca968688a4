"""A scalar reward as a table of stage, state, action and reward."""

import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd

from prefopt.elicitation.settings import require_size
from prefopt.errors import InputError, listing
from prefopt.io.elicitation.trajectory_text import Vocabulary
from prefopt.io.tables.by_item import as_text, write_csv
from prefopt.io.tables.numbers import parse_columns
from prefopt.io.tables.table import Column, Table
from prefopt.order.poset import Floats

_LARGEST = 1e100


def write_reward(path: Path, vocabulary: Vocabulary, reward: Floats) -> None:
    rows = itertools.product(range(1, vocabulary.horizon + 1), vocabulary.states, vocabulary.actions)
    frame = pd.DataFrame(rows, columns=["stage", "state", "action"]).assign(reward=reward.ravel())
    write_csv(frame, path, index=False)


def whole_numbers(table: Table, column: Column) -> list[int]:
    """A column that counts from 1. A spreadsheet may have added ".0"."""
    numbers = []
    for code, text in enumerate(column.values):
        digits = text.removesuffix(".0")
        if not (digits.isascii() and digits.isdigit() and len(digits) < 18 and int(digits)):
            problem = f"{text!r} under {column.name!r} is not a whole number from 1 up. Write it in plain digits."
            raise table.error(column.first_row_of(code), problem)
        numbers.append(int(digits))
    return [numbers[code] for code in column.codes.tolist()]


def names_in_reward(table: Table) -> tuple[tuple[str, ...], tuple[str, ...], int | None]:
    """The states and actions as first seen, and the last stage if there is a column of stages."""
    stage = table.find("stage")
    for column in (table.require("state"), table.require("action")):
        if not column.filled.all():
            raise table.error(int(column.filled.argmin()), f"the cell under {column.name!r} is empty. Give a name.")
    horizon = None if stage is None else max(whole_numbers(table, stage))
    return tuple(table.require("state").values), tuple(table.require("action").values), horizon


def read_reward(table: Table, vocabulary: Vocabulary) -> Floats:
    """Every entry must be given once. Without a column of stages, all stages are alike."""
    require_size(vocabulary.space)
    stage = table.find("stage")
    stages = [1] * len(table) if stage is None else whole_numbers(table, stage)
    column = table.require("reward")
    try:
        [values] = parse_columns(table, [column], None)
    except InputError as error:
        # The shared remedies name options that only score tables have.
        raise InputError(f"{str(error).rpartition('. ')[0]}. Write plain numbers, such as 1200.5.") from None
    reward = np.full((1 if stage is None else vocabulary.horizon, *vocabulary.space.shape[1:]), math.nan)
    states, actions = (
        {text: number for number, name in enumerate(names) for text in (as_text(name), name)}
        for names in (vocabulary.states, vocabulary.actions)
    )
    rows = zip(stages, table.require("state").cells, table.require("action").cells, values, strict=True)
    for row, (step, state, action, value) in enumerate(rows):
        place = f"{state}/{action}" + ("" if stage is None else f" at stage {step}")
        if state not in states or action not in actions or step > len(reward):
            raise table.error(row, f"{place} is outside this problem. Check the states, actions and horizon.")
        if value is None or abs(value) > _LARGEST:
            raise table.error(row, f"the reward of {place} is missing or infinite. Give a finite number.")
        if not math.isnan(reward[entry := (step - 1, states[state], actions[action])]):
            raise table.error(row, f"{place} has a reward already. Keep one of the two rows.")
        reward[entry] = float(value)
    for step, state, action in np.argwhere(np.isnan(reward)).tolist():
        place = vocabulary.step(state, action) + ("" if stage is None else f" at stage {step + 1}")
        raise InputError(
            f"{table.path}: there is no row for {place}. Give a reward for each of the states "
            f"{listing(vocabulary.states)} with each of the actions {listing(vocabulary.actions)}."
        )
    return np.broadcast_to(reward, vocabulary.space.shape)
