"""A saved reward in words, for both questions that give one."""

from collections.abc import Iterator

from prefopt.display import Block, line, table
from prefopt.mdp.reward import describe_form
from prefopt.records import Record

_SHOWN_OBJECTIVES = 8

NOT_FAINT = "among rewards whose returns vary by more than about 1e-9 of their size"


def kind_of(record: Record) -> str:
    """The form, as it stands in a headline after "a"."""
    form = record.get("form") or describe_form(record["stationary"], False, 1)
    return form if record.get("features") else form.replace(" r(", " Markov reward r(")


def weight_table(record: Record, most: int) -> Iterator[Block]:
    """A row for each weight that some trajectory depends on."""
    if record.get("weights") is None:
        unvisited, labels = set(map(tuple, record.get("unvisited", ()))), ["stage", "state", "action"]
        rows = [
            (["all" if record["stationary"] else h + 1, state, action], stage[s][a])
            for h, stage in enumerate(record["reward"][: 1 if record["stationary"] else None])
            for s, state in enumerate(record["states"])
            for a, action in enumerate(record["actions"])
            if (h, s, a) not in unvisited
        ]
    else:
        labels = ["stage", "state", "action", "next state"][record["stationary"] : 3 + record["next_state"]]
        labels = ["feature"] if record["features"] else labels
        pairs = zip(record["names"], record["weights"], strict=True)
        rows = [(name, values) for name, values in pairs if record["features"] or any(values)]
    objectives = len(rows[0][1]) if rows else 1
    columns = min(objectives, _SHOWN_OBJECTIVES)
    shown = [[*name, *map(rounded, values[:columns])] for name, values in rows[:most]]
    yield table([*labels, *(f"r{j + 1}" for j in range(columns))], shown, left=len(labels))
    if len(rows) > most or columns < objectives:
        yield line("  That is only a part. 'prefopt reward FILE --save OUT.csv' saves it all.")


def rounded(value: float, digits: int = 3) -> str:
    return f"{round(value, 13) + 0.0:.{digits}g}"
