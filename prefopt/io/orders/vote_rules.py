"""From repeated, conflicting votes to an order. Tie votes are left out under every rule."""

import numpy as np

from prefopt.errors import counted
from prefopt.estimation.sign_test import significant
from prefopt.io.options import Reading, ReadOptions
from prefopt.io.orders.comparisons import Repairer, Stated, settle
from prefopt.io.orders.votes import read_votes
from prefopt.io.tables.table import Table
from prefopt.order.preorder import with_undecided

_CORRECTIONS = {
    "none": "no correction",
    "bonferroni": "Bonferroni's correction",
    "holm": "Holm's correction",
    "bh": "Benjamini and Hochberg's correction",
}


def order_votes(table: Table, options: ReadOptions, repairer: Repairer) -> Reading:
    votes = read_votes(table, options.columns, options.labels)
    wins, losses, _ = votes.counts.T
    if options.rule == "significant":
        decided = significant(wins, losses, options.alpha, options.correction)
        rule = f"a two-sided sign test at {options.alpha:g} with {_CORRECTIONS[options.correction]}"
    elif options.rule == "majority":
        decided, rule = wins != losses, "more wins than losses"
    else:
        decided, rule = (wins > 0) != (losses > 0), "wins and no losses"
    chosen = np.flatnonzero(decided)
    ends = np.where((wins > losses)[:, None], votes.pairs, votes.pairs[:, ::-1])[chosen]
    margins = abs(wins - losses)[chosen]
    stated = Stated(votes.items, ends, np.full(len(chosen), ">"), margins, lambda k: votes.rows_of(chosen[k]))
    order, notices, repair = settle(table.path, stated, options, repairer)
    if options.rule != "significant" and (options.alpha, options.correction) != (ReadOptions.alpha, "none"):
        notices.append(f"--alpha and --correction have no effect on the rule {options.rule!r}.")
    summary = (
        f"{votes.summary}; the rule {options.rule!r} ({rule}, ties left out) decides {len(chosen):,} of the "
        f"{counted(len(votes.pairs), 'pair')} that met"
    )
    order = with_undecided(order, votes.pairs)
    return Reading(table.path, options, "votes", summary, order, votes.notices + notices, repair=repair)
