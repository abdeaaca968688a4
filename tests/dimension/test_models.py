import highspy
import pyomo.environ as pyo
import pytest

from prefopt import InputError, PrefoptError, Preorder, dimension_model
from tests import orders


def require(formulation, constraint):
    if formulation.method == "cpsat":
        formulation.model.add(constraint)
    else:
        formulation.model.add_component(
            f"side{len(formulation.model.component_map())}", pyo.Constraint(expr=constraint)
        )


@pytest.mark.parametrize("method", ["cpsat", "milp"])
def test_a_side_constraint_can_cost_an_objective(method):
    formulation = dimension_model(Preorder.from_pairs([], items="ab"), method=method, objectives=3)
    require(formulation, formulation.utility("a", 0) == formulation.utility("b", 0))
    assert formulation.solve().objective == pytest.approx(3)
    utility = formulation.decode().utility
    assert utility.shape == (2, 3) and utility.loc["a", "u1"] == utility.loc["b", "u1"]


@pytest.mark.parametrize("method", ["cpsat", "milp"])
def test_an_impossible_side_constraint_is_infeasible(method):
    formulation = dimension_model(Preorder.from_pairs([("a", "b")]), method=method)
    with pytest.raises(PrefoptError, match="call solve"):
        formulation.decode()
    require(formulation, formulation.utility("b", 0) >= formulation.utility("a", 0))
    assert formulation.solve().status == "infeasible"
    with pytest.raises(PrefoptError, match="infeasible"):
        formulation.decode()


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_a_written_model_is_complete(tmp_path, suffix):
    order = Preorder.from_pairs([(f"<{a}: >= 0", b) for a, b in orders.layers(5, 1, 2)])
    dimension_model(order, method="milp", objectives=4).write(tmp_path / f"model.{suffix}")
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(tmp_path / f"model.{suffix}"))
    highs.run()
    assert highs.getObjectiveValue() == pytest.approx(4)


def test_bad_requests_are_refused(tmp_path):
    formulation = dimension_model(Preorder.from_pairs([("a", "b")]), method="milp")
    with pytest.raises(InputError, match=r"\.lp"):
        formulation.write(tmp_path / "model.txt")
    with pytest.raises(InputError, match="no objective 1"):
        formulation.utility("a", 1)
