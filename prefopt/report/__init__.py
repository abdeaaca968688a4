"""Pictures of orders and results. Each function returns a matplotlib Figure, and touches no global state."""

from prefopt.report.hasse import hasse_diagram, to_dot
from prefopt.report.plots import bounds_plot, dominance_plot, frontier_plot, reward_plot, utility_plot

__all__ = ["bounds_plot", "dominance_plot", "frontier_plot", "hasse_diagram", "reward_plot", "to_dot", "utility_plot"]
