"""The natural size of each weight. Features come in any units, and solvers expect numbers of an ordinary size."""

import numpy as np

from prefopt.order.poset import Floats
from prefopt.reward.design import Design


def weight_units(design: Design) -> Floats:
    """For each column, the power of ten nearest to 1 that brings its range to at least 1 and below 1,000.

    A constant column is measured by its value.
    """
    low, high = design.column_range
    size = np.where(design.per_range > 0, high - low, abs(high))
    # A range such as 1.4 - 0.4 is 1 but for rounding.
    power = np.floor(np.log10(np.where(size > 0, size, 1)) + 1e-9)
    return 10.0 ** (np.clip(power, 0, 2) - power)
