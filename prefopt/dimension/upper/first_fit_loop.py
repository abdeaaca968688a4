"""The inner loop of first fit on a large order. It keeps to scalar Python, which Numba compiles quickly."""

import numpy as np

from prefopt.order.poset import Ints

SIGNATURE = "void(u8[:,:,::1], i8[::1], i8[::1], i1[::1])"

REFUSED, IMPLIED, ADDED = 0, 1, 2


def fill(closure: Ints, raised: Ints, lowered: Ints, outcome: Ints) -> None:
    """Reverse each pair in turn if it fits, and note its outcome.

    `closure[0, x]` is the bitset of the elements at or above x, and `closure[1, x]` of those at or below it.
    """
    one, words = np.uint64(1), closure.shape[2]
    changing = np.zeros((2, words), np.uint64)
    for pair in range(len(raised)):
        earlier, later = raised[pair], lowered[pair]
        if closure[1, later, earlier >> 6] >> np.uint64(earlier & 63) & one:
            outcome[pair] = REFUSED
        elif closure[1, earlier, later >> 6] >> np.uint64(later & 63) & one:
            outcome[pair] = IMPLIED
        else:
            outcome[pair] = ADDED
            for word in range(words):
                changing[0, word] = closure[0, earlier, word] & ~closure[0, later, word]
                changing[1, word] = closure[1, later, word] & ~closure[1, earlier, word]
            for side in range(2):
                gained = closure[1 - side, earlier if side else later]
                for word in range(words):
                    members, element = changing[side, word], 64 * word
                    while members:
                        if members & one:
                            row = closure[1 - side, element]
                            for index in range(words):
                                row[index] |= gained[index]
                        members >>= one
                        element += 1
