"""The methods for the Markov dimension. Each is a `Master`, which assigns critical pairs to components."""

from prefopt.methods import Method, Methods

METHODS = Methods(
    auto=Method("prefopt.reward.markov.master:SatMaster"),
    milp=Method("prefopt.reward.markov.master:MilpMaster", pyomo=True),
)
