"""The methods for the fit. Each takes the order, the design, one extension's ladder, a run and a guess at the returns,
and gives that extension's `Component`.
"""

from prefopt.methods import Method, Methods

METHODS = Methods(
    auto=Method("prefopt.reward.fit.solve:fit_by_newton"),
    newton=Method("prefopt.reward.fit.solve:fit_by_newton"),
    qp=Method("prefopt.reward.fit.solve:fit_by_qp", pyomo=True),
)
