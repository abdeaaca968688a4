import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from preflibtools.instances import OrdinalInstance

from prefopt import InputError, PrefoptWarning, read_order
from tests.orders import pareto, relation_of

pytestmark = pytest.mark.filterwarnings("ignore::prefopt.PrefoptWarning")

HEADER = "# NUMBER ALTERNATIVES: 4\n# NUMBER VOTERS: 3\n" + "".join(
    f"# ALTERNATIVE NAME {number}: {name}\n" for number, name in enumerate(["a, the first", "b", "c", "d"], 1)
)
CONTEXT = "B\n\n3\n2\n\nduck\nowl\ntrout\nflies\nswims\nXX\nX.\n.x\n"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.integers(0, 999))
def test_files_that_preflibtools_writes(tmp_path, seed):
    ranks = np.random.default_rng(seed).integers(0, 3, (3, 6))
    instance = OrdinalInstance()
    instance.append_order_list(
        [tuple(tuple((np.flatnonzero(row == rank) + 1).tolist()) for rank in np.unique(row)) for row in ranks]
    )
    instance.write(str(tmp_path / "in.toc"))
    order = read_order(tmp_path / "in.toc").suborder(instance.alternatives_name[k] for k in range(1, 7))
    assert (relation_of(order) == pareto(-ranks.T)).all()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.toi", HEADER + "2: 1, {2, 3}\n1: 1,2\n"),
        ("in.cat", HEADER + "2: 1,{2,3},{}\n1: {1},2,{}\n"),
        ("in.toi", "4\n1,a, the first\n2,b\n3,c\n4,d\n3,3,2\n2,1,{2,3}\n1,1,2\n"),
    ],
    ids=["current", "categories", "old"],
)
def test_layouts_agree(save, name, content):
    with pytest.warns(PrefoptWarning, match="tied last"):
        order = read_order(save(content, name))
    assert order.chain_cover == (("a, the first", "b", "c", "d"),)


@pytest.mark.parametrize("title", ["", "Animals", "1999"])
def test_a_context_gives_its_concept_lattice(save, title):
    order = read_order(save(CONTEXT.replace("B\n", f"B\n{title}"), "in.cxt"))
    assert (order.items, order.width) == (("{}", "{flies}", "{swims}", "{flies, swims}"), 2)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("in.soi", HEADER + "3: 1,x\n", "line 7: .* not a ranking"),
        ("in.soi", HEADER + "3: 1,5\n", "line 7: alternative 5 is not named"),
        ("in.soi", HEADER + "3: 1,2,1\n", "ranked twice"),
        ("in.soi", HEADER + "2: 1,2\n", "3 voters"),
        ("in.soi", HEADER, "no rankings"),
        ("in.soi", "4\n1,a\n", "line 3"),
        ("in.cxt", CONTEXT.replace("X.\n", "X\n"), "line 12: expected 2 marks"),
        ("in.cxt", CONTEXT.replace("owl\n", ""), "3 objects"),
        ("in.cxt", CONTEXT.replace("swims", "flies"), "twice"),
        ("in.cxt", "A\n", "'B'"),
    ],
)
def test_damage_is_named(save, name, content, words):
    with pytest.raises(InputError, match=words):
        read_order(save(content, name))
