import itertools
import runpy
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

from prefopt import InputError, Preorder, markov_dimension, order_dimension, read_instance, read_order, write_order
from prefopt import generators as make
from prefopt.generators.recipes import Recipe

INSTANCES = Path(__file__).parents[2] / "instances"
KNOWN = pd.read_csv(INSTANCES / "best-known.csv")


def test_the_committed_files_regenerate_byte_for_byte(tmp_path):
    runpy.run_path(str(INSTANCES / "regenerate.py"))["regenerate"](tmp_path)
    fresh, committed = (
        {file.name: file.read_bytes() for file in folder.iterdir()} for folder in (tmp_path, INSTANCES / "generated")
    )
    assert fresh == committed


@pytest.mark.parametrize("row", list(KNOWN[KNOWN.quick == "yes"].itertuples()), ids=lambda row: row.instance)
def test_best_known_dimensions(row):
    result = order_dimension(Recipe.parse(row.instance).make(), threads=1)
    assert (result.lower, result.upper) == (row.lower, row.upper)


@pytest.mark.parametrize(
    ("order", "items", "covers", "width"),
    [
        (make.standard_example(4), 8, 12, 4),
        (make.crown(5, 2), 14, 28, 7),
        (make.boolean_lattice(5), 32, 80, 10),
        (make.boolean_layers(5, 1, 3), 15, 30, 10),
        (make.chain_product(2, 3), 6, 7, 2),
        (make.divisibility(12), 12, 14, 6),
        (make.partition_lattice(5), 52, 160, 25),
        (make.interval_order(4), 6, 1, 5),
        (make.random_bipartite(3, 1), 6, 9, 3),
        (make.random_dag(5, 1), 5, 4, 1),
        (make.random_order(7, 1), 7, 6, 1),
    ],
)
def test_sizes(order, items, covers, width):
    assert (len(order), len(order.covers), order.width) == (items, covers, width)


def test_a_planted_reward_is_markov_until_noise_is_added():
    clean, noisy = (make.planted_reward(2, 2, 3, noise=noise) for noise in (0, 0.5))
    assert [markov_dimension(each.order, each.trajectory_array()).consistent for each in (clean, noisy)] == [
        True,
        False,
    ]


def test_a_written_order_keeps_its_items_ties_and_incomparable_pairs(tmp_path):
    order = Preorder.from_pairs(
        [("b", "a,x")], ties=[("b", "c")], incomparable=[("a,x", "d")], items=["d", "a,x", "c", "b"]
    )
    write_order(order, tmp_path / "order.csv")
    again = read_order(tmp_path / "order.csv")
    assert again.items == order.items
    assert all(again.compare(a, b) == order.compare(a, b) for a in order.items for b in order.items)


def test_the_command(cli, tmp_path):
    assert "crown(n, k)" in cli.text("generate")
    cli.text("generate", "random-dag", "20", "density=0.2", "--seed", 3, "--out", tmp_path / "dag.csv")
    assert set(read_order(tmp_path / "dag.csv").covers) == set(make.random_dag(20, 0.2, seed=3).covers)
    cli.text("generate", "gridworld", "horizon=4", "--out", tmp_path / "grid.json")
    assert list(read_instance(tmp_path / "grid.json").policies) == ["east first", "north first", "coin"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["crown", "3"], "crown(n, k)"),
        (["crown", "3", "x"], "with numbers"),
        (["crown", "0", "1"], "n is 0"),
        (["ring", "3"], "'crown'"),
        (["boolean_lattice", "40"], "limit"),
        (["gridworld"], ".json"),
    ],
)
def test_bad_requests(cli, tmp_path, words, message):
    assert message in cli.refusal("generate", *words, "--out", tmp_path / "out.csv")


def test_every_poset_comes_once():
    """The counts are OEIS A000112, and networkx tells the orders apart."""
    assert [sum(1 for _ in make.all_posets(n)) for n in range(1, 8)] == [1, 2, 5, 16, 63, 318, 2045]
    graphs = [order.to_networkx() for order in make.all_posets(5)]
    assert not any(nx.is_isomorphic(*pair) for pair in itertools.combinations(graphs, 2))


def test_every_poset_is_saved_in_a_folder(cli, tmp_path):
    assert cli.json("generate", "all_posets", 3, "--out", tmp_path / "all")["files"] == 5
    assert [read_order(path) for path in sorted((tmp_path / "all").iterdir())] == list(make.all_posets(3))


@pytest.mark.parametrize(("lists", "words"), [({"n": [3]}, "'k'"), ({"n": [], "k": 1}, "no value"), ({"m": 1}, "n, k")])
def test_a_grid_must_fit_its_family(lists, words):
    with pytest.raises(InputError, match=words):
        make.grid(make.crown, **lists)
