"""The methods for the dimension of an order.

A function takes a poset that is not a chain, a run, and a callback for its bounds as they move. It returns its
`Bounds`, which are checked afterwards. An editable method is a `DimensionModel`.
"""

from prefopt.methods import Method, Methods

METHODS = Methods(
    auto=Method("prefopt.dimension.pipeline:solve_auto"),
    cpsat=Method("prefopt.dimension.models.cpsat:CpSatDimension", editable=True),
    milp=Method("prefopt.dimension.models.milp:MilpDimension", editable=True, pyomo=True),
    greedy=Method("prefopt.dimension.upper.restarts:solve_greedily", exact=False),
    width=Method("prefopt.dimension.upper.width:solve_by_width", exact=False),
)
