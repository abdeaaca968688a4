"""The best realizer and the best lower bound found so far for one poset."""

from collections.abc import Callable

from prefopt.dimension.proofs import Clique, DimensionProof
from prefopt.order.poset import Ints


class Bounds:
    """Keeps what is offered if it is an improvement, and then calls `on_change`."""

    def __init__(self, proof: DimensionProof, realizer: Ints, on_change: Callable[[], object] = lambda: None) -> None:
        self.proof = proof
        self.realizer = realizer
        self.on_change = on_change

    @property
    def lower(self) -> int:
        return self.proof.value

    @property
    def upper(self) -> int:
        return len(self.realizer)

    @property
    def closed(self) -> bool:
        return self.lower >= self.upper

    def offer_proof(self, proof: DimensionProof) -> None:
        # At equal value a clique wins, because anyone can check it.
        if (proof.value, isinstance(proof, Clique)) > (self.lower, isinstance(self.proof, Clique)):
            self.proof = proof
            self.on_change()

    def offer_realizer(self, realizer: Ints) -> None:
        if len(realizer) < self.upper:
            self.realizer = realizer
            self.on_change()
