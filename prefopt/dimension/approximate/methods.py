"""The methods for a utility with too few objectives.

Each takes the best `Approximation` so far and a run, moves its bounds, and says whether it ran its course.
"""

from prefopt.methods import Method, Methods

METHODS = Methods(
    auto=Method("prefopt.dimension.approximate.search:solve_auto_approximation"),
    cpsat=Method("prefopt.dimension.approximate.search:solve_by_cpsat"),
    milp=Method("prefopt.dimension.approximate.search:solve_by_milp", pyomo=True),
    greedy=Method("prefopt.dimension.approximate.search:solve_by_annealing", exact=False),
)

MODELS = Methods(
    cpsat=Method("prefopt.dimension.approximate.models.cpsat:CpSatApproximation", editable=True),
    milp=Method("prefopt.dimension.approximate.models.milp:MilpApproximation", editable=True, pyomo=True),
)
