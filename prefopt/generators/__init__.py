"""Families of instances. The random ones draw from NumPy's frozen RandomState, so a seed always gives the same one."""

from prefopt.generators.mdps import gridworld, paper_mdp, planted_reward
from prefopt.generators.orders import (
    boolean_lattice,
    boolean_layers,
    chain_product,
    crown,
    divisibility,
    interval_order,
    partition_lattice,
    random_bipartite,
    random_dag,
    random_order,
    standard_example,
)

__all__ = [
    "boolean_lattice",
    "boolean_layers",
    "chain_product",
    "crown",
    "divisibility",
    "gridworld",
    "interval_order",
    "paper_mdp",
    "partition_lattice",
    "planted_reward",
    "random_bipartite",
    "random_dag",
    "random_order",
    "standard_example",
]
