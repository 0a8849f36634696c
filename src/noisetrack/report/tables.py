"""Tables of formatted cells, rendered as plain text, CSV or Markdown."""

import csv
import io
import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from noisetrack._common.spreadsheet import escape_formulas

_ZERO_WIDTH_CATEGORIES = ("Mn", "Me", "Cf")


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Container[int]
    """The indices of the computed columns. All other columns may contain users' text, and are escaped."""


def format_method_label(method: str, *, is_upper_bound: bool) -> str:
    return f"{method} (upper bound)" if is_upper_bound else method


def width(text: str) -> int:
    """Return the number of terminal columns of `text`: 2 for a wide character, and 0 for a combining mark."""
    if text.isascii():
        return len(text)
    column_count = 0
    for character in unicodedata.normalize("NFC", text):  # Decomposed Hangul is drawn as whole syllables.
        if unicodedata.category(character) not in _ZERO_WIDTH_CATEGORIES:
            column_count += 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
    return column_count


def aligned(rows: Sequence[Sequence[str]], numeric: Container[int] = (), *, gap: str = "  ") -> list[str]:
    """Return one line per row, with `gap` between padded columns. The `numeric` columns are right-aligned."""
    columns = []
    for index, cells in enumerate(zip(*rows, strict=True)):
        column_width = max(map(width, cells))
        pad_cell = str.rjust if index in numeric else str.ljust
        columns.append([pad_cell(cell, column_width - width(cell) + len(cell)) for cell in cells])
    return [gap.join(cells).rstrip() for cells in zip(*columns, strict=True)]


def render_plain_text(tables: Sequence[Table], notes: Sequence[str]) -> str:
    blocks = [[table.title, "", *aligned([table.header, *table.rows], table.numeric)] for table in tables]
    return "\n".join("\n".join(lines) + "\n" for lines in [*blocks, notes] if lines)


def render_csv(table: Table) -> str:
    """Return `table` as CSV, in which no text cell is a spreadsheet formula."""
    columns = [
        cells if index in table.numeric else escape_formulas(cells)
        for index, cells in enumerate(zip(*table.rows, strict=True))
    ]
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([escape_formulas(table.header), *zip(*columns, strict=True)])
    return buffer.getvalue()


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_|<>\[\]&~$])", r"\\\1", text)


def render_markdown_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, numeric_columns: Container[int]
) -> str:
    """Return a pipe table of cells that are already Markdown."""
    delimiters = ["---:" if index in numeric_columns else "---" for index in range(len(header))]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, delimiters, *rows))


def render_markdown(tables: Sequence[Table], notes: Sequence[str]) -> str:
    blocks = []
    for table in tables:
        rows = [
            [cell if index in table.numeric else escape_markdown(cell) for index, cell in enumerate(row)]
            for row in table.rows
        ]
        header = list(map(escape_markdown, table.header))
        blocks.append(f"**{escape_markdown(table.title)}**\n")
        blocks.append(render_markdown_table(header, rows, numeric_columns=table.numeric))
    return "\n".join([*blocks, *(f"{escape_markdown(note)}\n" for note in notes)])
