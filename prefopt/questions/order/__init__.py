"""What does the order look like?"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from prefopt.errors import InputError
from prefopt.questions.question import Flag, Question


@dataclass(frozen=True)
class Options:
    plot: Annotated[Path | None, Flag("FILE", "Save the Hasse diagram as .svg, .png or .dot.", output=True)] = None

    def __post_init__(self) -> None:
        if self.plot and self.plot.suffix.lower() not in (".svg", ".png", ".dot"):
            raise InputError(f"{self.plot}: a diagram is saved as SVG, PNG or DOT. End the name in .svg, .png or .dot.")


QUESTION = Question(
    "order", "Describe the order in a file: its classes, covers, width, height and best items.", Options, since=1
)
