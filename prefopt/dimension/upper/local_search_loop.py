"""The inner loop of the local search in `local_search.py`. It keeps to scalar Python, which Numba compiles quickly."""

import numpy as np

from prefopt.order.poset import Bools, Ints

SIGNATURE = "i8(b1[:,::1], i8, u4[::1], u4[::1], i4[:,::1], i4[::1], f8[::1], b1[::1])"

_TENURE = 3


def walk(
    linked: Bools,
    rows: int,
    raised: Ints,
    lowered: Ints,
    place: Ints,
    weight: Ints,
    chance: np.ndarray,
    stop: Bools,
) -> int:
    """Take up to one step per entry of `chance`. Returns the steps taken to serve every pair, or else -1.

    Nodes below `rows` are the table's rows, the others its columns, and `linked` joins a row and a column that it
    blocks. In each colour, `place` has a row before all columns linked to it, and a pair is served if its `raised`
    column is before its `lowered` row.
    """
    colours, nodes = place.shape
    pairs = len(raised)
    # How many colours serve a pair, and the sum of those colours, which names the colour if there is just one.
    served, owner = np.zeros(pairs, np.int32), np.zeros(pairs, np.int32)
    unserved, fragile = np.zeros(pairs, np.int32), np.zeros(pairs, np.int32)
    before, key, bucket = np.zeros(nodes, np.int32), np.zeros(nodes, np.int32), np.zeros(4 * nodes + 8, np.int32)
    frozen, score = np.zeros(colours * nodes, np.int32), np.zeros(2 * colours, np.int64)
    for colour in range(colours):
        for pair in range(pairs):
            if place[colour, raised[pair]] < place[colour, lowered[pair]]:
                served[pair] += 1
                owner[pair] += colour

    for step in range(len(chance)):
        open_count = fragile_count = 0
        for pair in range(pairs):
            unserved[open_count] = fragile[fragile_count] = pair
            open_count += served[pair] == 0
            fragile_count += served[pair] == 1
        if open_count == 0:
            return step
        if stop[0]:
            break
        # One random number picks the pair, and its lower digits break ties between moves.
        draw = chance[step] * open_count
        target = unserved[int(draw)]
        draw = (draw - int(draw)) * 2 * colours
        column, row = raised[target], lowered[target]

        # Move 2c sinks the row to just after the column in colour c. Move 2c + 1 lifts the column to just before it.
        for move in range(2 * colours):
            score[move] = 0
        for index in range(fragile_count):
            pair = fragile[index]
            colour, x, y = owner[pair], raised[pair], lowered[pair]
            score[2 * colour] -= weight[pair] * (linked[row, x] & (place[colour, y] < place[colour, column]))
            score[2 * colour + 1] -= weight[pair] * (linked[column, y] & (place[colour, x] > place[colour, row]))
        for index in range(open_count):
            pair = unserved[index]
            x, y = raised[pair], lowered[pair]
            if y == row or x == column:
                for colour in range(colours):
                    score[2 * colour] += weight[pair] * ((y == row) & (place[colour, x] <= place[colour, column]))
                    score[2 * colour + 1] += weight[pair] * ((x == column) & (place[colour, y] >= place[colour, row]))
        best, chosen = -(1 << 60), 0
        for turn in range(2 * colours):
            move = (turn + int(draw)) % (2 * colours)
            tabu = (frozen[move // 2 * nodes + row] > step) | (frozen[move // 2 * nodes + column] > step)
            value = score[move] - (1 << 50) * tabu
            if value > best:
                best, chosen = value, move
        if best <= 0:
            for index in range(open_count):
                weight[unserved[index]] += 1

        colour, lifting = chosen // 2, chosen % 2
        for node in range(nodes):
            before[node] = place[colour, node]
            key[node] = 2 * before[node] + 2
        if lifting:
            key[column] = key[row] - 1
        else:
            key[row] = key[column] + 1
        frozen[colour * nodes + (column if lifting else row)] = step + _TENURE

        # Sort the side that moved and draw the other side tight against it. Then do the same the other way round.
        for side in range(lifting, lifting + 2):
            first, last = (rows, nodes) if side == 1 else (0, rows)
            for slot in range(len(bucket)):
                bucket[slot] = 0
            for node in range(first, last):
                bucket[key[node] + 1] += 1
            for slot in range(1, len(bucket)):
                bucket[slot] += bucket[slot - 1]
            for node in range(first, last):
                slot = key[node]
                key[node] = 2 * bucket[slot] + 1
                bucket[slot] += 1
            end = np.int32(2 * (last - first) + 1)
            for node in range(0 if side == 1 else rows, rows if side == 1 else nodes):
                reach = np.int32(0)
                for other in range(np.uint32(first), np.uint32(last)):
                    depth = np.int32(end - key[other]) if side == 1 else key[other]
                    reach = max(reach, np.int32(depth * linked[node, other]))
                key[node] = end - reach - 1 if side == 1 else reach + 1
        for node in range(nodes):
            place[colour, node] = key[node]
        for pair in range(pairs):
            x, y = raised[pair], lowered[pair]
            change = np.int32(key[x] < key[y]) - np.int32(before[x] < before[y])
            served[pair] += change
            owner[pair] += change * colour
    return -1
