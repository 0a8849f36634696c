"""A user's list of spellings that count as the same."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from noisetrack.errors import InputError
from noisetrack.text.files import read_lines

type Tokens = tuple[str, ...]

_SEPARATORS = "\t|;=,"
"""In order of precedence. A file with none of them is split at spaces."""
_THOUSANDS_COMMA = re.compile(r"\d,\d{3}\b")


def read_equivalents(path: Path) -> tuple[tuple[str, ...], ...]:
    """Read one group of equivalent spellings from each line, such as `okay, ok`. Comments start with `#`."""
    numbered_lines = [
        (line_number, line.strip().replace("=>", "="))
        for line_number, line in enumerate(read_lines(path), 1)
        if line.strip(f" {_SEPARATORS}") and not line.lstrip().startswith(("#", ";;"))
    ]
    if not numbered_lines:
        raise InputError(f"{path} has no spellings. Write one group on each line, such as 'okay, ok'.")
    content = "".join(line for _, line in numbered_lines)
    separator = next((separator for separator in _SEPARATORS if separator in content), " ")
    return tuple(_parse_group(line, separator, origin=f"{path}, line {number}") for number, line in numbered_lines)


def _parse_group(line: str, separator: str, *, origin: str) -> tuple[str, ...]:
    if separator == "," and '"' not in line and _THOUSANDS_COMMA.search(line):
        raise InputError(f"{origin}: a comma may be a separator or part of a number. Quote the number, or use tabs.")
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"{origin}: {error}. Write one group on each line, such as 'okay, ok'.") from None
    spellings = tuple(cell.strip() for cell in cells if cell.strip())
    if len(spellings) < 2:
        raise InputError(
            f"{origin}: expected at least 2 spellings separated by {separator!r}, got {line[:60]!r}. "
            "Add a spelling, or start the line with # to make it a comment."
        )
    return spellings


class SpellingTable:
    """Replaces each spelling, of one or more tokens, by the first of its group. Groups that overlap are merged."""

    def __init__(self, groups: Iterable[Sequence[Tokens]]) -> None:
        group_by_spelling: dict[Tokens, list[Tokens]] = {}
        for group in groups:
            members = (
                member for spelling in group if spelling for member in group_by_spelling.get(spelling, [spelling])
            )
            merged_group = list(dict.fromkeys(members))
            group_by_spelling.update(dict.fromkeys(merged_group, merged_group))
        self._replacements = {spelling: group[0] for spelling, group in group_by_spelling.items()}
        self._first_tokens = {spelling[0] for spelling in self._replacements}
        self._max_length = max(map(len, self._replacements), default=0)

    def replace_spellings(self, tokens: Tokens) -> Tokens:
        """Replace from left to right, with the longest match first."""
        if self._first_tokens.isdisjoint(tokens):
            return tokens
        output: list[str] = []
        index = 0
        while index < len(tokens):
            candidates = (tokens[index : index + length] for length in range(self._max_length, 0, -1))
            spelling = next(filter(self._replacements.__contains__, candidates), tokens[index : index + 1])
            output += self._replacements.get(spelling, spelling)
            index += len(spelling)
        return tuple(output)
