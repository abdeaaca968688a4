"""Any bytes give an order or a PrefoptError, and damage that changes no meaning changes no order."""

import json
import warnings
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prefopt import LimitError, PrefoptError, limits, read_order

EXAMPLES = Path(__file__).parents[2] / "instances/examples"
SAMPLES = {
    "pairs.csv": b"better,worse,relation\na,b,>\nb,c,=\nd,a,?\ne,,\n",
    "votes.csv": b"left,right,winner\n" + b"a,b,left\n" * 6 + b"b,c,tie\nc,a,c\n",
    "scores.txt": b'Title\n\nname;x;y\na;1,5;"2"\nb;3%;1/3\nc;;4e1\n'.replace(b"%", b""),
    "new.soc": (EXAMPLES / "committee.soc").read_bytes(),
    "old.toi": b"3\n1,a\n2,b\n3,c\n3,3,2\n2,1,{2,3}\n1,3\n",
    "context.cxt": b"B\n\n2\n2\n\ng\nh\nm\nn\nX.\n.X\n",
    "instance.json": json.dumps(json.loads((EXAMPLES / "courier.json").read_text()) | {"description": ""}).encode(),
    "counts.csv": b"home,away,home_wins,away_wins\na,b,9,1\nb,c,8,0\n",
    "matrix.csv": b",a,b,c\na,-,9,9\nb,1,-,9\nc,1,1,-\n",
    "places.csv": b"1st,2nd,3rd,count\na,b,c,2\nb,a,,1\n",
    "long.csv": b"name,metric,value\na,x,1\na,y,2\nb,x,3\nb,y,1\n",
    "crosses.csv": b",m,n\ng,X,\nh,,X\n",
    "rows.json": b'[{"name": "alder", "x": {"y": 12345}},\n {"name": "birch", "x": {"y": 67890}}]',
    "rows.jsonl": b'{"better": "alder", "worse": "birch"}\n{"better": "birch", "worse": "cedar"}\n',
    "graph.dot": b"digraph {\nalder -> birch\nbirch -> cedar\n}\n",
    "graph.gml": b"graph [\ndirected 1\nnode [ id 0 ]\nnode [ id 1 ]\nedge [ source 0 target 1 ]\n]\n",
    "graph.graphml": b'<graphml><graph edgedefault="directed">\n<edge source="a" target="b"/>\n</graph></graphml>\n',
    "graph.d6": b"&DI?AO?\n\n",
    "table.parquet": b"PAR1" + bytes(range(60)) + b"PAR1",
    "book.xlsx": b"PK\x03\x04" + bytes(range(60)),
}
PIECES = st.sampled_from(
    [b"", b",", b";", b"\n", b'"', b" ", b"0", b"-", b"9" * 30, b"{", b"}", b"[", b"#", b"\xff\xfe", b"\t"]
)
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), PIECES | st.binary(max_size=4)), min_size=1, max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.sampled_from(["road", "jam", "1/0", "", "\ud800", 0.5]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["jam", "road", "stage"]), inner, max_size=2)
    ),
    max_leaves=4,
)
FUZZ = settings(max_examples=120)


LENIENT = {"missing": "worst", "cycles": "merge"}
# The workbook and the Parquet file are damaged from the start.
ITEMS = {
    "pairs.csv": 5,
    "votes.csv": 3,
    "scores.txt": 3,
    "new.soc": 9,
    "old.toi": 3,
    "context.cxt": 4,
    "instance.json": 6,
    "counts.csv": 3,
    "matrix.csv": 3,
    "places.csv": 3,
    "long.csv": 2,
    "crosses.csv": 4,
    "rows.json": 2,
    "rows.jsonl": 3,
    "graph.dot": 3,
    "graph.gml": 2,
    "graph.graphml": 2,
    "graph.d6": 5,
}


def read(path, **options):
    """The order, or None after a refusal, which must name the file."""
    with warnings.catch_warnings(action="ignore"):
        try:
            order = read_order(path, **options)
        except PrefoptError as error:
            assert path.name in str(error)
            return None
    assert order.width >= 1
    return order


@pytest.mark.parametrize("name", ITEMS)
def test_the_samples_are_read_and_more_line_ends_change_nothing(save, name):
    order = read(save(SAMPLES[name], name), **LENIENT)
    assert len(order) == ITEMS[name]
    same = read(save(SAMPLES[name].replace(b"\n", b"\r\n") + b"\r\n", name), **LENIENT)
    assert (same.classes, same.covers) == (order.classes, order.covers)


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files(save, name):
    accepted = set()

    @FUZZ
    @given(edits=EDITS, noise=st.none() | st.none() | st.binary(max_size=40), lenient=st.booleans())
    def damage(edits, noise, lenient):
        data = SAMPLES[name] if noise is None else noise
        for share, length, piece in edits:
            start = int(share * len(data))
            data = data[:start] + piece + data[start + length :]
        accepted.add(read(save(data, name), **(LENIENT if lenient else {})) is not None)

    damage()
    # A reader that refused every damaged file, or none, would leave most of its code untried.
    assert accepted == ({True, False} if name in ITEMS else {False})


def test_any_value_anywhere_in_an_instance(save):
    accepted = set()

    @FUZZ
    @given(st.data(), VALUES)
    def replace_one(data, value):
        document = node = json.loads(SAMPLES["instance.json"])
        while True:
            key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
            if not isinstance(node[key], dict | list) or not data.draw(st.integers(0, 4)):
                break
            node = node[key]
        node[key] = value
        accepted.add(read(save(document, "in.json")) is not None)

    replace_one()
    assert accepted == {True, False}


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("in.csv", SAMPLES["pairs.csv"], "FILE_BYTES"),
        ("in.csv", SAMPLES["pairs.csv"], "TABLE_CELLS"),
        ("in.cxt", SAMPLES["context.cxt"], "CONCEPTS"),
        ("in.soc", SAMPLES["new.soc"], "RANK_CELLS"),
        ("in.json", SAMPLES["instance.json"], "DECISIONS"),
        ("in.json", SAMPLES["instance.json"], "NESTING"),
        ("in.json", SAMPLES["rows.json"], "TABLE_CELLS"),
        ("in.jsonl", SAMPLES["rows.jsonl"], "TABLE_CELLS"),
        ("in.parquet", pd.DataFrame({"x": range(4)}).to_parquet(), "TABLE_CELLS"),
        ("in.csv", SAMPLES["places.csv"], "RANK_CELLS"),
        ("in.csv", SAMPLES["crosses.csv"], "CONCEPTS"),
        ("in.dot", SAMPLES["graph.dot"], "DOT_CHARACTERS"),
        ("in.dot", b"digraph { {a b} -> {c d} }", "GRAPH_ARROWS"),
        ("in.dot", b"digraph { {{{{a}}}} }", "DOT_NESTING"),
        ("in.d6", SAMPLES["graph.d6"], "GRAPH_ARROWS"),
        ("in.gml", SAMPLES["graph.gml"], "FILE_BYTES"),
        ("in.graphml", SAMPLES["graph.graphml"], "FILE_BYTES"),
    ],
)
def test_past_a_limit_the_refusal_names_the_file_and_a_remedy(save, monkeypatch, name, content, limit):
    monkeypatch.setattr(limits, limit, limits.Limit(3, "things", "Do less."))
    with pytest.raises(LimitError, match=rf"{name}.* things, and the limit is 3\. Do less"):
        read_order(save(content, name))
