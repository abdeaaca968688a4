"""Families of instances. The random ones draw from NumPy's frozen RandomState, so a seed always gives the same one."""

from prefopt.generators.census import all_posets
from prefopt.generators.grids import grid
from prefopt.generators.mdps import gridworld, key_and_door, paper_mdp, planted_reward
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
    "all_posets",
    "boolean_lattice",
    "boolean_layers",
    "chain_product",
    "crown",
    "divisibility",
    "grid",
    "gridworld",
    "interval_order",
    "key_and_door",
    "paper_mdp",
    "partition_lattice",
    "planted_reward",
    "random_bipartite",
    "random_dag",
    "random_order",
    "standard_example",
]
