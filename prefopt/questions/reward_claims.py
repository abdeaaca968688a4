"""Tests of a saved reward's form, for every question that saves one."""

import numpy as np

from prefopt.mdp.form import Form
from prefopt.questions.audit import Audit, require, same
from prefopt.questions.job import Job
from prefopt.questions.reward_form import designs_of
from prefopt.questions.saved import Action, Assuming, Count, Exact, Item, State
from prefopt.questions.utility_claims import utility_values
from prefopt.reward.design import Design
from prefopt.reward.table_design import TableDesign

Table = list[list[list[list[float]]]]


class SavedForm(Assuming):
    """The first release had only tables r(s, a) with no discount, and saved them as `reward` alone."""

    stationary: bool
    next_state: bool = False
    discount: Exact = 1
    features: bool = False
    totals: dict[Item, list[Exact]] | None = None
    form: str | None = None
    states: list[State]
    actions: list[Action]
    unasked: Count | None = None
    undecided: Count | None = None
    reward: Table | None
    names: list[list[str]] | None = None
    weights: list[list[float]] | None = None


def saved_design(audit: Audit, job: Job, saved: SavedForm) -> Design:
    if instance := job.reading.instance:
        same("states", saved.states, instance.mdp.states)
        same("actions", saved.actions, instance.mdp.actions)
    if saved.unasked is not None:
        same("the open pairs", [saved.unasked, saved.undecided], [job.order.unasked, job.order.undecided])
    if saved.totals is None:
        require(not saved.features or job.instance.features is not None, "the input has no features")
        features = job.instance.features if saved.features else False
        design = designs_of(job, Form(features, saved.discount, saved.stationary, saved.next_state)).asked
        same("the discount", float(saved.discount), float(design.form.discount))
        require(saved.form in (None, design.form.describe()), "the form is described wrongly")
    else:
        require(saved.features and not saved.next_state and saved.discount == 1, "totals go with no other form")
        totals = utility_values(job.order, saved.totals, len(saved.names or ()))
        design = designs_of(job, Form(totals)).asked
        audit.trusted("the features are those that were given (the result holds them, and the input does not)")
        return design
    if not design.form.is_plain:
        same("names", saved.names, design.name_texts)
    return design


def saved_weights(design: Design, saved: SavedForm) -> np.ndarray | None:
    """With a row for each column of the design, once the reward is seen to have the stated form."""
    if (stated := saved.reward if design.form.is_plain else saved.weights) is None:
        require(saved.reward is None, "the reward has no weights")
        return None
    try:
        values = np.array(stated, dtype=float)
    except ValueError:
        values = np.empty(0)
    shape = design.shape if design.form.is_plain and isinstance(design, TableDesign) else (len(design.names),)
    require(values.shape[:-1] == shape and values.size, "the reward has the wrong shape")
    require(abs(values).max() < 1e150, "a number is out of range")
    if design.form.is_plain:
        require(not saved.stationary or (values == values[0]).all(), "the reward is not stationary")
        return design.columns_of(values)
    weights = design.columns_of(values)
    array = design.public_reward(weights)
    same("the reward", saved.reward, array.tolist() if isinstance(array, np.ndarray) else None)
    return weights
