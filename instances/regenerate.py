"""Writes the files under `generated/` again, byte for byte. Give a folder to write them there instead."""

import sys
from pathlib import Path

from prefopt import Preorder, write_instance, write_order
from prefopt import generators as make

FILES = {
    "standard_example_6.csv": lambda: make.standard_example(6),
    "crown_8_3.csv": lambda: make.crown(8, 3),
    "boolean_lattice_5.csv": lambda: make.boolean_lattice(5),
    "boolean_layers_8_1_2.csv": lambda: make.boolean_layers(8, 1, 2),
    "chain_product_3_3_3.csv": lambda: make.chain_product(3, 3, 3),
    "divisibility_60.csv": lambda: make.divisibility(60),
    "partition_lattice_5.csv": lambda: make.partition_lattice(5),
    "interval_order_8.csv": lambda: make.interval_order(8),
    "random_order_60_4.csv": lambda: make.random_order(60, 4),
    "random_bipartite_15.csv": lambda: make.random_bipartite(15, 0.5),
    "random_dag_50.csv": lambda: make.random_dag(50, 0.15),
    "paper_mdp_2_2_3.json": lambda: make.paper_mdp(2, 2, 3),
    "gridworld_3_2_4.json": lambda: make.gridworld(3, 2, 4),
    "planted_reward_2_2_2.json": lambda: make.planted_reward(2, 2, 2, objectives=2, noise=0.3),
}


def regenerate(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, generate in FILES.items():
        made = generate()
        (write_order if isinstance(made, Preorder) else write_instance)(made, folder / name)


if __name__ == "__main__":
    regenerate(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "generated")
