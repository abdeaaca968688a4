"""How to read a file, and what reading it gave."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from prefopt.errors import require_choice
from prefopt.mdp.instance import Instance
from prefopt.order.preorder import Preorder

CHOICES: dict[str, tuple[str | None, ...]] = {
    "kind": (None, "pairs", "scores"),
    "cycles": ("error", "merge"),
    "missing": ("error", "drop", "worst"),
    "decimal": (None, ".", ","),
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keywords of `read_order`. `docs/formats.md` explains each."""

    kind: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    cycles: str = "error"
    id: str | None = None
    columns: Sequence[str] = ()
    minimize: Sequence[str] = ()
    missing: str = "error"
    group: str | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            require_choice(name, getattr(self, name), choices)
        for name in ("columns", "minimize"):
            names = getattr(self, name)
            object.__setattr__(self, name, (names,) if isinstance(names, str) else tuple(names))


@dataclass(frozen=True)
class Reading:
    """An order, and in words how it came out of the file. `groups` lists each group's items."""

    path: Path
    options: ReadOptions
    kind: str
    summary: str
    order: Preorder
    notices: list[str] = field(default_factory=list)
    groups: dict[str, list[str]] = field(default_factory=dict)
    instance: Instance | None = None
