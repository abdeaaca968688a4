"""Tables and plots, from rows whose figures can be worked out by hand."""

import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prefopt import Benchmark, InputError
from prefopt.bench.latex import tabular
from prefopt.bench.summary import measures_in, tidy
from prefopt.status import Stopped


def benchmark_of(rows):
    rows = [{"question": "dimension", "family": "f", "options": "", "seed": 0} | row for row in rows]
    return Benchmark(tidy(rows), Stopped.FINISHED, 0, len(rows), measures_in(rows))


def row(method, size, seconds, **facts):
    where = {"instance": f"f({size})", "parameters": {"size": size}}
    return where | {"method": method, "seconds": seconds, "status": "feasible"} | facts


@pytest.fixture
def result():
    return benchmark_of(
        [
            row("exact", 20, 8, status="optimal", lower=4, upper=4),
            row("exact", 10, 1, status="optimal", lower=2, upper=2),
            row("_mine", 20, 2, upper=5),
            row("_mine", 10, 3, upper=2),
            row("shaky", 20, 0.1, status="crash", note="KeyError: 1"),
            row("shaky", 10, 2, upper=4),
        ]
    )


def steps(figure):
    """For each curve, the points at which it rises."""
    return {line.get_label(): line.get_xydata()[1:-1].tolist() for line in figure.axes[0].lines}


def test_a_profile_has_a_curve_for_each_heuristic_and_counts_a_crash_against_it(result):
    figure = result.plot("profile")
    assert steps(figure) == {"exact": [[1, 0.5], [4, 1]], "_mine": [[1, 0.5], [3, 1]], "shaky": [[2, 0.5]]}
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["exact", "_mine", "shaky"]
    assert steps(result.plot("time"))["_mine"] == [[2, 1], [3, 2]]
    assert steps(result.plot("profile", value="upper"))["_mine"] == [[1, 0.5], [1.25, 1]]


def test_a_profile_keeps_apart_the_question_s_options_and_not_a_method_s_own():
    rows = [
        row("mine", 5, 4, options="pairs=1 tries=2"),
        row("flow", 5, 2, options="pairs=1"),
        row("flow", 5, 9, options="pairs=7"),
    ]
    figure = benchmark_of([each | {"question": "dominance"} for each in rows]).plot("profile")
    assert steps(figure) == {"mine": [[2, 1]], "flow pairs=1": [[1, 1]], "flow pairs=7": [[1, 1]]}


def test_gaps_are_on_an_integer_axis(result):
    [axes] = result.plot("quality").axes
    assert all(tick % 1 == 0 for tick in axes.get_yticks())
    assert [sorted(dots.get_offsets()[:, 1]) for dots in axes.collections] == [[0], [0, 1], [2]]


def test_tables_by_parameter_and_by_family(result):
    assert result.table("size").fillna(-1).reset_index().to_numpy().tolist() == [[10, 0, 0, 2], [20, 0, 1, -1]]
    assert result.table(value="crash").loc["f"].tolist() == [0, 0, 1]
    assert result.plot(by="size").axes[0].lines[1].get_xydata().tolist() == [[10, 0], [20, 1]]
    assert r"20 & 0 & 1 & -- \\" in result.to_latex("size") and r"\_mine & 2 & 2" in result.to_latex()


def test_with_no_optimum_the_answers_are_compared():
    result = benchmark_of([row("one", 9, 1, upper=7), row("other", 9, 1, upper=5)])
    assert result.table().loc["f"].tolist() == result.summary.mean_upper.tolist() == [7, 5]


@given(st.text("ab\\{}$&#^_%~<>|[*-", min_size=1))
def test_a_label_stays_text_in_latex(label):
    cell = tabular(pd.DataFrame({"method": [label]})).splitlines()[4].removesuffix(r" \\")
    tokens = re.findall(r"\\text\w+\{\}|\\[&%$#_{}]|\{\}|.", cell)
    assert not set(tokens) & set("\\{}$&#^_%~<>|") and tokens[0] not in "[*" and "--" not in cell
    signs = dict(zip(["backslash", "asciitilde", "asciicircum", "less", "greater", "bar"], "\\~^<>|", strict=True))
    assert "".join(signs.get(token[5:-2], token[-1]) for token in tokens if token != "{}") == label


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"by": "colour"}, "size"),
        ({"value": "beauty"}, "mean_gap"),
        ({"kind": "pie"}, "profile"),
        ({"kind": "time", "by": "size"}, "not both"),
        ({"kind": "profile", "value": "gap"}, "0 or less"),
    ],
)
def test_bad_arguments(result, keywords, words):
    with pytest.raises(InputError, match=words):
        result.plot(**keywords)


def test_a_plot_by_two_columns_names_both(result):
    axes = result.plot(by=["family", "size"]).axes[0]
    assert axes.get_xlabel() == "family, size"
    assert [label.get_text() for label in axes.get_xticklabels()] == ["f, 20", "f, 10"]


def test_a_long_legend_stays_on_the_page():
    figure = benchmark_of([row(f"method {number}", 10, 1, upper=2) for number in range(26)]).plot("time")
    figure.draw_without_rendering()
    assert figure.legends[0].get_window_extent().y0 >= 0


def test_greek_letters_and_relations_become_commands():
    assert r"\ensuremath{\varepsilon}\ensuremath{\leq}1 é" in tabular(pd.DataFrame({"method": ["ε≤1 é"]}))
