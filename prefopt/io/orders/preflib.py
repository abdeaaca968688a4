"""PrefLib rankings (.soc, .soi, .toc, .toi, .cat), in the current layout and the one before September 2022.

preflibtools is not used here: it is under the GPL, and it passes over malformed ballots without naming their lines.
The tests hold this reader against it.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from prefopt.errors import InputError, counted
from prefopt.io.options import Reading, ReadOptions
from prefopt.io.text import decode, refusal
from prefopt.order.preorder import Preorder

SUFFIXES = (".soc", ".soi", ".toc", ".toi", ".cat")

_ENTRY = r"(?:[0-9]{1,9}|\{(?:[0-9]{1,9}(?:,[0-9]{1,9})*)?\})"
_BALLOT = re.compile(rf"([0-9]{{1,18}})[:,]((?:{_ENTRY}(?:,{_ENTRY})*)?),?")
_NAME = re.compile(r"#\s*ALTERNATIVE NAME\s+([0-9]{1,9})\s*:(.*)", re.IGNORECASE)
_COUNT = re.compile(r"#\s*NUMBER (ALTERNATIVES|VOTERS)\s*:\s*([0-9]{1,18})", re.IGNORECASE)

Lines = list[tuple[int, str]]


@dataclass
class _Header:
    names: dict[int, str] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)


def read_preflib(path: Path, options: ReadOptions) -> Reading:
    text, encoding = decode(path)
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    old_layout = bool(lines) and not lines[0][1].startswith("#")
    header, ballots = _old_header(path, lines) if old_layout else _current_header(path, lines)
    notices: list[str] = []
    labels = _labels(path, header, notices)

    rankings, voters, partial = [], 0, 0
    for number, line in ballots:
        count, ranking = _ballot(path, number, line, labels)
        if count:
            rankings.append(ranking)
            voters += count
            partial += count * (sum(map(len, ranking)) < len(labels))
    if not rankings:
        raise InputError(f"{path}: the file has no rankings. Add lines such as '3: 1,2,3' under the header.")
    if (stated := header.counts.get("VOTERS", voters)) != voters:
        raise InputError(
            f"{path}: the header counts {counted(stated, 'voter')}, but the rankings add up to {voters:,}. "
            "If no lines are missing, correct the header."
        )
    if partial:
        notices.append(f"{partial:,} of the {voters:,} rankings leave items out; those count as tied last.")
    summary = (
        f"PrefLib rankings of {counted(len(labels), 'item')} by {counted(voters, 'voter')}; "
        f"one item is at least as good as another when every voter ranks it so{encoding}"
    )
    return Reading(path, options, "rankings", summary, Preorder.from_rankings(rankings, items=labels.values()), notices)


def _current_header(path: Path, lines: Lines) -> tuple[_Header, Lines]:
    header = _Header()
    for number, line in lines:
        if named := _NAME.fullmatch(line):
            _add_name(path, number, header, int(named[1]), named[2])
        elif stated := _COUNT.fullmatch(line):
            header.counts[stated[1].upper()] = int(stated[2])
    return header, [(number, line) for number, line in lines if not line.startswith("#")]


def _old_header(path: Path, lines: Lines) -> tuple[_Header, Lines]:
    def parts(position: int, pattern: str, expected: str) -> re.Match[str]:
        number, line = lines[position] if position < len(lines) else (lines[-1][0] + 1, "")
        if found := re.fullmatch(pattern, line):
            return found
        raise refusal(path, number, f"expected {expected}, but found {line[:60]!r}. Correct the header.", "line")

    size = int(parts(0, "[0-9]{1,9}", "a PrefLib header or the number of alternatives")[0])
    header = _Header()
    for position in range(1, size + 1):
        named = parts(position, r"([0-9]{1,9})\s*,(.*)", "an alternative such as '1,name'")
        _add_name(path, lines[position][0], header, int(named[1]), named[2])
    totals = parts(size + 1, r"[0-9]+\s*,\s*([0-9]{1,18})\s*,\s*[0-9]+", "the counts of voters, votes and rankings")
    header.counts["VOTERS"] = int(totals[1])
    return header, lines[size + 2 :]


def _add_name(path: Path, line: int, header: _Header, alternative: int, name: str) -> None:
    if alternative in header.names:
        raise refusal(path, line, f"alternative {alternative} is named twice. Remove one name.", "line")
    header.names[alternative] = name.strip() or str(alternative)


def _labels(path: Path, header: _Header, notices: list[str]) -> dict[int, str]:
    names = header.names
    if not names or header.counts.get("ALTERNATIVES", len(names)) != len(names):
        raise InputError(
            f"{path}: the header names {counted(len(names), 'alternative')}, which is not all of them. "
            "Give each a line such as '# ALTERNATIVE NAME 1: name'."
        )
    if len(set(names.values())) == len(names):
        return names
    notices.append("Some alternatives share a name, so every name is followed by its number.")
    return {number: f"{name} ({number})" for number, name in names.items()}


def _ballot(path: Path, number: int, line: str, labels: dict[int, str]) -> tuple[int, list[list[str]]]:
    found = _BALLOT.fullmatch(re.sub(r"\s*([:,{}])\s*", r"\1", " ".join(line.split())))
    if not found:
        raise refusal(path, number, f"{line[:60]!r} is not a ranking. Write it as '3: 1,{{2,4}},3'.", "line")
    groups = [[int(word) for word in re.findall("[0-9]+", entry)] for entry in re.findall(_ENTRY, found[2])]
    seen = set()
    for alternative in (alternative for group in groups for alternative in group):
        if alternative not in labels or alternative in seen:
            fault = "ranked twice" if alternative in seen else "not named in the header"
            raise refusal(path, number, f"alternative {alternative} is {fault}. Correct the ranking.", "line")
        seen.add(alternative)
    return int(found[1]), [[labels[alternative] for alternative in group] for group in groups]
