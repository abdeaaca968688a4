"""Checks of the numbers and choices that callers pass. Each returns the value in its plain type, or refuses it."""

import numbers
from collections.abc import Collection
from typing import Any

from prefopt.errors import InputError, listing


def whole(name: str, value: Any, least: int, most: int | None = None) -> int:
    """A whole number in its range. 3.0 is one, and True is not.

    >>> whole("The horizon", 2.5, 1)
    Traceback (most recent call last):
    prefopt.errors.InputError: The horizon is 2.5; give a whole number, 1 or more.
    """
    if _is_number(value) and value >= least and (most is None or value <= most) and value % 1 == 0:
        return int(value)
    span = f", {least} or more" if most is None else f" from {least} to {most:,}"
    raise InputError(f"{name} is {value!r}; give a whole number{span}.")


def real(name: str, value: Any, low: float, high: float) -> float:
    """A number in its closed range."""
    if _is_number(value) and low <= value <= high:
        return float(value)
    raise InputError(f"{name} is {value!r}; give a number from {low:g} to {high:g}.")


def numbered(noun: str, value: Any, count: int) -> int:
    """One of 0..count-1, such as the number of an objective."""
    if value not in range(count):
        raise InputError(f"There is no {noun} {value!r}; they run from 0 to {count - 1}.")
    return int(value)


def chance(name: str, value: Any) -> float:
    if _is_number(value) and 1e-100 <= value < 1:
        return float(value)
    raise InputError(f"{name} is {value!r}; give a probability above 0 (at least 1e-100) and below 1.")


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse an option that is none of its choices."""
    if value not in tuple(choices):
        raise InputError(f"{name} is {value!r}; choose one of {listing(choices, len(choices))}.")
