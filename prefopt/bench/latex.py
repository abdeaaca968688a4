"""A table for a paper. pandas needs Jinja2 for this, and leaves <, >, | and a leading [ to be misread."""

import pandas as pd

from prefopt.display import visible

_COMMANDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
# pdfLaTeX stops at these, though it reads accented letters.
_MATHEMATICS = {
    "αβγδεζηθικλμ": "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu",
    "νξπρστυφχψω": "nu xi pi rho sigma tau upsilon varphi chi psi omega",
    "ΓΔΘΛΞΠΣΦΨΩ": "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega",
    "≤≥≠≈∞≺≻⪯⪰∈⊂⊆∥": "leq geq neq approx infty prec succ preceq succeq in subset subseteq parallel",
}
_AS_TEXT = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"\\text{name}{{}}" for sign, name in _COMMANDS.items()}
    | {
        sign: f"\\ensuremath{{\\{name}}}"
        for signs, names in _MATHEMATICS.items()
        for sign, name in zip(signs, names.split(), strict=True)
    }
)


def tabular(table: pd.DataFrame) -> str:
    r"""Text is set to the left and numbers to the right.

    >>> print(tabular(pd.DataFrame({"method": ["50% & up"], "gap": [0.25]})).splitlines()[4])
    50\% \& up & 0.25 \\
    """
    sides = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in table.dtypes)
    header, *body = (" & ".join(map(_cell, row)) + r" \\" for row in [table.columns, *table.itertuples(index=False)])
    lines = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _cell(value: object) -> str:
    if pd.isna(value):
        return "--"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    text = visible(value).replace("\n", " ").translate(_AS_TEXT).replace("--", "-{}-")
    # After the end of a row, LaTeX would take these for part of the line break.
    return "{}" + text if text.lstrip().startswith(("[", "*")) else text
