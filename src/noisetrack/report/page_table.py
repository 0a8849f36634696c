"""A table of the report, which the page shows and saves as CSV or LaTeX from the same cells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from noisetrack._common.rounding import format_number
from noisetrack._common.spreadsheet import escape_formulas
from noisetrack.report.latex import render_latex
from noisetrack.report.summary import format_interval
from noisetrack.report.tables import Table, render_csv
from noisetrack.scoring.bootstrap import Estimate

type Cell = str | float | Estimate | None


class CellText(NamedTuple):
    """A cell as it is shown. `sort_key` is empty for text, and for a missing number."""

    text: str
    sort_key: str = ""
    interval: str = ""
    limits: tuple[str, str] = ("", "")


class Column(NamedTuple):
    heading: str
    kind: Literal["text", "number", "wer", "difference"] = "text"
    """The cells of the last two are estimates with intervals."""
    decimals: int = 1
    signed: bool = False

    @property
    def has_interval(self) -> bool:
        return self.kind in ("wer", "difference")

    def format_cell(self, cell: Cell) -> CellText:
        if cell is None or isinstance(cell, str):
            return CellText(" ".join((cell or "").split()))
        if not isinstance(cell, Estimate):
            text = format_number(cell, self.decimals, signed=self.signed)
            return CellText(text, str(cell) if math.isfinite(cell) else "")
        signed = self.kind == "difference"
        decimals = cell.choose_decimals() if signed else self.decimals
        value, low, high = (format_number(number, decimals, signed=signed) for number in cell)
        return CellText(value, str(cell.value), format_interval(cell, decimals=decimals, signed=signed), (low, high))


class SavedTable(NamedTuple):
    """A file with one line for each row of a table, which lets the page put them in its own order."""

    text: str
    first_row_line: int


@dataclass(frozen=True)
class PageTable:
    name: str
    """The stem of its saved files, and its id in the page."""
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def format_rows(self) -> list[list[CellText]]:
        return [[column.format_cell(cell) for column, cell in zip(self.columns, row, strict=True)] for row in self.rows]

    def render_csv(self) -> SavedTable:
        """Each limit of an interval has a column of its own, after the value's."""
        header: list[str] = []
        rows: list[list[str]] = [[] for _ in self.rows]
        numeric_indices: set[int] = set()
        for column, cells in zip(self.columns, zip(*self.format_rows(), strict=True), strict=True):
            suffixes = ["", " low", " high"] if column.has_interval else [""]
            if column.kind != "text":
                numeric_indices.update(range(len(header), len(header) + len(suffixes)))
            header += [column.heading + suffix for suffix in suffixes]
            for row, cell in zip(rows, cells, strict=True):
                row += [cell.text, *cell.limits][: len(suffixes)]
        return SavedTable(render_csv(Table(self.title, escape_formulas(header), rows, numeric_indices)), 1)

    def render_latex(self) -> SavedTable:
        rows = [
            [f"{cell.text} [{', '.join(cell.limits)}]" if cell.interval else cell.text for cell in cells]
            for cells in self.format_rows()
        ]
        numeric_indices = {index for index, column in enumerate(self.columns) if column.kind != "text"}
        table = Table(self.title, [column.heading for column in self.columns], rows, numeric_indices)
        document = render_latex([table], [self.note] if self.note else [])
        return SavedTable(document, document.split("\n").index(r"\bottomrule") - len(rows))
