"""Probabilities that miss a total of 1 only because a computer rounded them."""

import math
import numbers
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

# People type up to five decimals, and mean them. Six is the shortest that programs print by default.
_FEWEST_PLACES = 6
_SIMPLE_DENOMINATOR = 1000


def unrounded(masses: Sequence[Any]) -> list[Fraction] | None:
    """Fractions that sum to 1, or None if rounding does not explain why these floats or decimals do not.

    They are the simple fractions that the masses round from, if there are such, and else the masses rescaled.

    >>> unrounded(["0.3333333333333333", "0.6666666666666666"])
    [Fraction(1, 3), Fraction(2, 3)]
    >>> unrounded(["0.33", "0.66"]) is None
    True
    """
    if not masses or any(isinstance(mass, Fraction) or "/" in str(mass) for mass in masses):
        return None
    decimals = [Decimal(repr(float(mass)) if isinstance(mass, numbers.Real) else mass) for mass in masses]
    if not all(0 <= decimal <= 2 for decimal in decimals):
        return None
    values = list(map(Fraction, decimals))
    total, error = sum(values), _rounding_error(decimals)
    if not total or abs(total - 1) > error:
        return None
    simple = [value.limit_denominator(_SIMPLE_DENOMINATOR) for value in values]
    close = all(
        abs(near - value) <= error and bool(near) == bool(value) for near, value in zip(simple, values, strict=True)
    )
    return simple if close and sum(simple) == 1 else [value / total for value in values]


def _rounding_error(decimals: list[Decimal]) -> float:
    """How far the sum can be off, from the precision of the floats and from the digits that were printed."""
    places = max(-int(decimal.as_tuple().exponent) for decimal in decimals)
    if places < _FEWEST_PLACES:
        return 0
    floats = list(map(float, decimals))
    single = all(value in (float(np.float32(value)), float(str(np.float32(value)))) for value in floats)
    # Dividing by a sum, as a softmax does, leaves an error that grows slowly with the number of terms.
    arithmetic = float(np.finfo(np.float32 if single else np.float64).eps) * (2 + math.sqrt(len(floats)))
    # A program prints either a fixed number of places or a fixed number of significant digits.
    digits = max(_FEWEST_PLACES, *(len(decimal.as_tuple().digits) for decimal in decimals))
    last_places = (max(-places, decimal.adjusted() + 1 - digits) for decimal in decimals)
    return arithmetic + sum(10.0**place for place in last_places) / 2
