"""An order, its dimension and the check of a utility, in words."""

from typing import Any

from prefopt.cli.terminal import SHOWN_ROWS, heading, names, say, table
from prefopt.errors import counted

_SHOWN_OBJECTIVES = 16
_PROOFS = {
    "trivial": "any utility has an objective",
    "clique": "{lower} comparisons each need an objective of their own (checked)",
    "orientation": "the exact test for two objectives fails",
    "sat": "the SAT solver proved that {fewer} are too few",
    "cases": "the SAT solver proved that {fewer} are too few, case by case up to symmetry",
    "fractional": "the comparisons can be weighted so that {fewer} objectives cannot carry their total",
    "cpsat": "CP-SAT proved that {fewer} are too few",
    "milp": "HiGHS proved that {fewer} are too few",
}
_LOSS_PROOFS = {
    "trivial": "a single objective orders every pair",
    "dimension": "the order needs more objectives",
    "cliques": "there are groups of comparisons that each need an objective of their own",
    "cpsat": "CP-SAT proved that fewer are impossible",
}
_ENDINGS = {"time_limit": "The time limit came first.", "interrupted": "The run was interrupted."}


def show_order(record: dict[str, Any]) -> None:
    shape = "A total order" if record["width"] == 1 else "A partial order"
    heading(f"{shape} of {counted(record['items'], 'item')} in {counted(record['classes'], 'class', 'classes')}.")
    say(f"  {counted(record['covers'], 'cover')}, width {record['width']:,}, height {record['height']:,}.")
    say(f"  Nothing is better than: {names(record['maximal'])}.")
    if record["ties"]:
        ties = [" = ".join(map(str, tied[:4])) + " = ..." * (len(tied) > 4) for tied in record["ties"]]
        say(f"  Tied: {names(ties, 3)}.")
    if record["undecided"]:
        say(f"  Voted on, with too little evidence: {counted(record['undecided'], 'pair')}.")
    if record["unasked"]:
        say(f"  Never asked, and not implied: {counted(record['unasked'], 'pair')}.")


def show_dimension(record: dict[str, Any], most: int = SHOWN_ROWS) -> None:
    lower, upper = record["lower"], record["upper"]
    if lower == upper:
        heading(f"{counted(upper, 'objective')} {'is' if upper == 1 else 'are'} needed, and enough (proved).")
    else:
        heading(f"Between {lower} and {upper} objectives are needed.")
        say("  " + _ENDINGS.get(record["stopped"], f"The method '{record['method']}' is a heuristic; 'auto' is exact."))
    if lower > 1:
        say(f"  At least {lower}: {_PROOFS[record['lower_source']].format(lower=lower, fewer=lower - 1)}.")
    say(f"  At most {upper}: the utility below gives exactly this order (checked).")
    if record["method"] != "width" and upper > 1:
        say(f"  The chain-cover heuristic of Drago, Mussi and Metelli uses {record['width']:,}.")
    _show_open_pairs(record)
    _show_utility(record, upper, most)
    say("  An item is at least as good as another exactly when none of its numbers is smaller.")
    if "explanation" in record:
        _show_explanation(record["explanation"])


def show_approximation(record: dict[str, Any]) -> None:
    lower, upper, budget = record["lower"], record["upper"], counted(record["objectives"], "objective")
    if not upper:
        heading(f"With {budget} nothing is lost: the utility below gives exactly this order (checked).")
    else:
        lost = counted(upper, "incomparable pair")
        if lower == upper:
            heading(f"With {budget}, {lost} must be ordered, and no more (proved).")
        else:
            heading(f"With {budget}, between {lower:,} and {lost} must be ordered.")
            say("  " + _ENDINGS.get(record["stopped"], "The search ended without closing the gap."))
        if lower:
            say(f"  At least {lower:,}: {_LOSS_PROOFS[record['lower_source']]}.")
        say(f"  At most {upper:,}: the utility below keeps every preference and tie, and adds just these (checked).")
        _show_open_pairs(record)
        say()
        table(["the utility prefers", "to"], record["wrong"][:SHOWN_ROWS], left=2)
        if upper > SHOWN_ROWS:
            say(f"  and {upper - SHOWN_ROWS:,} more; --json lists {len(record['wrong']):,}.")
    _show_utility(record, record["objectives"])


def _show_explanation(record: dict[str, Any]) -> None:
    items = record["items"]
    heading(f"Why: the order on {counted(len(items), 'item')} alone needs {counted(record['lower'], 'objective')}.")
    say(f"  {names(items, SHOWN_ROWS)}.")
    if not record["minimal"]:
        say(f"  {_ENDINGS[record['stopped']]} Some of these items may not be needed.")
    elif len(items) > 1:
        say("  Without any one of them, fewer objectives are enough for the rest (proved).")
    beaten: dict[Any, list[Any]] = {}
    for better, worse in record["covers"]:
        beaten.setdefault(better, []).append(worse)
    if beaten and len(items) <= SHOWN_ROWS:
        say()
        table(["item", "is better than"], ([item, names(worse, 12)] for item, worse in beaten.items()), left=2)
        say("  Apart from these preferences and what follows from them, the items are incomparable.")
    elif len(items) == 2:
        say("  They are incomparable, so each must lead in some objective.")


def _show_open_pairs(record: dict[str, Any]) -> None:
    kinds = {"unasked": "never asked", "undecided": "with too little evidence"}
    if counts := [f"{counted(record[key], 'pair')} {words}" for key, words in kinds.items() if record[key]]:
        say(f"  {' and '.join(counts)} had to count as incomparable.")


def _show_utility(record: dict[str, Any], upper: int, most: int = SHOWN_ROWS) -> None:
    say()
    columns = min(upper, _SHOWN_OBJECTIVES)
    rows = sorted(record["utility"].items(), key=lambda row: -sum(row[1]))[:most]
    table(["item", *(f"u{k + 1}" for k in range(columns))], ([item, *values[:columns]] for item, values in rows))
    if len(rows) < len(record["utility"]) or columns < upper:
        say(f"  These are {len(rows)} of {len(record['utility']):,} rows and {columns} of {upper:,} columns.")
        say("  --utility FILE.csv saves them all.")


def show_utility_check(record: dict[str, Any]) -> None:
    if record["compatible"]:
        heading("The utility gives exactly this order.")
        return
    heading(f"The utility gets {counted(record['count'], 'pair')} wrong.")
    wrong = record["wrong"][:SHOWN_ROWS]
    table(
        ["first", "second", "in the order, first is", "under the utility"],
        (list(pair.values()) for pair in wrong),
        left=4,
    )
    if len(wrong) < record["count"]:
        say(f"  and {record['count'] - len(wrong):,} more")
