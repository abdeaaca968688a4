"""The stated size limits. Each is checked before the memory that it guards is allocated."""

from dataclasses import dataclass

from prefopt.errors import LimitError


@dataclass(frozen=True)
class Limit:
    """The most that one kind of job may hold, and what to do past it."""

    most: int
    unit: str
    remedy: str

    def require(self, size: int, subject: str) -> None:
        """Refuse `subject`, a phrase such as "This order has", if `size` is past the limit."""
        if size > self.most:
            shown = f"{size:,}" if size < 10**18 else f"about 10^{int(size.bit_length() * 0.30103)}"
            raise LimitError(f"{subject} {shown} {self.unit}, and the limit is {self.most:,}. {self.remedy}")


FILE_BYTES = Limit(1 << 30, "bytes", "Split the file, or build the order in Python.")
CLOSURE_CLASSES = Limit(
    20_000, "classes to compare with one another", "Work on a suborder, or merge near-equal items into ties."
)
PARETO_CLASSES = Limit(
    100_000, "distinct score rows to compare with one another", "Round the scores, or work on fewer rows."
)
CONCEPTS = Limit(50_000, "concepts or more", "Drop objects or attributes from the context.")
CRITICAL_PAIRS = Limit(50_000, "critical pairs", "Use method 'auto', which does not list their conflicts.")
MODEL_TERMS = Limit(6_000_000, "terms", "Use method 'auto', which builds no complete model.")
UTILITY_CELLS = Limit(100_000_000, "utility values", "Use method 'auto', which needs far fewer objectives.")
