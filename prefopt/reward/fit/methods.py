"""The methods for the fit. Each takes the order, the design, one objective's `Ladder` or `Gaps`, a run and a guess at
the returns, and gives that objective's `Component`.
"""

from prefopt.methods import Method, Methods

METHODS = Methods(
    auto=Method("prefopt.reward.fit.one_objective:fit_by_auto"),
    newton=Method("prefopt.reward.fit.one_objective:fit_by_newton"),
    qp=Method("prefopt.reward.fit.one_objective:fit_by_qp", pyomo=True),
)
