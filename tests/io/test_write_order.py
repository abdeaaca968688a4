"""A saved order gives its labels back, and none of them runs in a spreadsheet."""

import csv
import itertools

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from prefopt import InputError, Preorder, read_order, write_order
from prefopt.io.tables.by_item import read_utility, write_csv

PIECES = [*"=+-@'\"\\,;\r\n\t \0\x1a\ufeffué", "\\u", "000d", "f("]
LABELS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join).filter(lambda s: s == s.strip())


@pytest.mark.filterwarnings("ignore:.*runs over several lines", "error:.*prefopt_order")
@given(st.lists(LABELS, min_size=2, max_size=5, unique=True))
@example(["=1+1", "'=1+1", "two\rlines", "two\nlines", "two\\u000dlines"])
def test_any_labels_come_back_and_none_is_live(tmp_path_factory, labels):
    order, path = Preorder.from_pairs(itertools.pairwise(labels)), tmp_path_factory.mktemp("order") / "order.csv"
    write_order(order, path)
    assert read_order(path) == order
    with path.open(newline="", encoding="utf-8") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_plain_labels_keep_the_first_version(tmp_path):
    write_order(order := Preorder.from_pairs([("'=x", "-1"), ("-1", "C:\\u0041")]), path := tmp_path / "order.csv")
    assert path.read_text().startswith("better,worse,relation\n'=x,,\n-1,,\n") and read_order(path) == order


@pytest.mark.parametrize(("rows", "message"), [("a,b,3", "has version 3"), ("'=x,b,2\n=x,c,2", "the same item")])
def test_what_cannot_be_restored_is_refused(save, rows, message):
    with pytest.raises(InputError, match=message):
        read_order(save(f"better,worse,prefopt_order\n{rows}\n"))


def test_a_carriage_return_does_not_split_a_row_of_a_utility(tmp_path):
    order, path = Preorder.from_pairs([("two\rlines", "=1+1")]), tmp_path / "utility.csv"
    write_csv(pd.DataFrame({"u": [1, 0]}, index=pd.Index(order.items, name="item")), path)
    assert read_utility(path, order)["u"].to_dict() == {"two\rlines": 1, "=1+1": 0}
