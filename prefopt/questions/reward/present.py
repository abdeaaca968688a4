"""A fitted reward in words."""

from collections.abc import Iterator

from prefopt.display import SHOWN_ROWS, Block, headline, line, names, table
from prefopt.errors import counted
from prefopt.records import Record

_SHOWN_OBJECTIVES = 8
_SHOWN_PAIRS = 5
_REALIZERS = {
    "total": "the order itself",
    "markov": "a Markov realizer",
    "search": "a locally improved minimum realizer",
    "minimum": "a minimum realizer",
    "width": "the width realizer",
    "given": "the scores' own realizer",
}


def present(record: Record, most: int = SHOWN_ROWS) -> Iterator[Block]:
    if record["wrong_count"] is None:
        yield headline("This is the nearest Markov reward. There are too many pairs to count those that it gets wrong.")
    elif record["wrong_count"]:
        share = f"{counted(record['wrong_count'], 'pair')} wrong ({record['rank_agreement']:.1%} agree)"
        yield headline(f"The nearest Markov reward gets {share}.")
    else:
        yield headline("This Markov reward gives exactly these preferences.")
    quality = "the least possible" if record["status"] == "optimal" else f"the least is at least {record['lower']:.6g}"
    basis = "your utility"
    if record["min_gap"] is not None:
        basis = f"{_REALIZERS[record['realizer_source']]} and a gap of {record['min_gap']:.3g}"
    elif record["realizer_source"] == "total":
        basis = "a single class"
    yield line(f"  Squared error η = {_number(record['eta'], 6)}, {quality} for {basis}.")
    if record["constant"]:
        yield line("  The best fit is constant: every trajectory gets the same return, so this reward says nothing.")
    for pair in record["wrong"][:_SHOWN_PAIRS]:
        yield line(
            f"  {pair['first']} against {pair['second']}: {pair['expected']}, but the reward says {pair['found']}."
        )
    if pairs := record["indistinguishable"]:
        yield line(
            f"  No reward r(s, a) can tell these apart: {names([f'{one} and {other}' for one, other in pairs], 2)}."
        )
    yield line()
    yield from _show_table(record, most)
    yield from _show_consequences(record)


def _show_table(record: Record, most: int) -> Iterator[Block]:
    unvisited = set(map(tuple, record["unvisited"]))
    columns = min(record["objectives"], _SHOWN_OBJECTIVES)
    rows = [
        ["all" if record["stationary"] else h + 1, state, action, *map(_number, stage[s][a][:columns])]
        for h, stage in enumerate(record["reward"][: 1 if record["stationary"] else None])
        for s, state in enumerate(record["states"])
        for a, action in enumerate(record["actions"])
        if (h, s, a) not in unvisited
    ]
    yield table(["stage", "state", "action", *(f"r{j + 1}" for j in range(columns))], rows[:most], left=3)
    if len(rows) > most or columns < record["objectives"]:
        yield line("  That is only a part. 'prefopt reward FILE --save OUT.csv' saves it all.")
    if any(record["offset"]):
        yield line(
            f"  Add {names([_number(value) for value in record['offset']])} to a return to compare it with the utility."
        )
    if unvisited:
        yield line(
            f"  No named trajectory visits the {counted(len(unvisited), 'other entry', 'other entries')}, set to 0."
        )


def _show_consequences(record: Record) -> Iterator[Block]:
    plan = "The policy that maximises it" + " (with equal weights)" * (record["objectives"] > 1)
    if record["policy"] is None:
        yield line(f"  {plan} was not judged: the MDP has too many trajectories.")
    else:
        verdicts = {
            True: "is optimal under the preferences",
            False: "is NOT optimal: another dominates it",
            None: "was not judged in time",
        }
        within = ", within a tolerance of 1e-9" if record["policy"]["proof"] == "tolerance" else ""
        yield line(f"  {plan} {verdicts[record['policy']['optimal']]}{within}.")
        if mass := record["policy"]["unnamed_mass"]:
            yield line(f"  It puts probability {mass:.3g} on trajectories that the preferences do not mention.")
    if (loss := record["loss"]) and record["eta"] > 1e-18:
        index = f"= {_number(loss['upper'])}" if loss["status"] == "optimal" else f"≤ {_number(loss['upper'])}"
        regret = f"≤ {_number(loss['regret_bound'])}" if loss["regret"] is None else f"= {_number(loss['regret'])}"
        bounds = " ≤ ".join(_number(loss[key]) for key in ("range_bound", "span_bound", "eta_bound", "paper_bound"))
        yield line(f"  Frontier loss L {index}, worst regret {regret}. Bounds on L, the paper's last: {bounds}.")


def _number(value: float, digits: int = 3) -> str:
    return f"{round(value, 13) + 0.0:.{digits}g}"
