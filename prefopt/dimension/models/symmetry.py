"""Fitting a warm start to a model whose symmetry is broken."""

import numpy as np

from prefopt.order.poset import Ints


def reversers_first(levels: np.ndarray, clique: Ints) -> list[int]:
    """An order for the rows of `levels` in which the k-th reverses the k-th of these conflicting pairs."""
    leading = [int(np.argmax(levels[:, raised] > levels[:, lowered])) for raised, lowered in clique.tolist()]
    return [*leading, *(row for row in range(len(levels)) if row not in leading)]
