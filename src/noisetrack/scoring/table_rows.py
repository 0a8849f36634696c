"""Typed access to the cells of a results table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from noisetrack._common.decimals import parse_decimal
from noisetrack.errors import InputError
from noisetrack.text.files import normalize_label
from noisetrack.text.tables import TableRow, read_table

_GROUPED_INTEGER = re.compile(r"[1-9]\d{0,2}([.,' \u2019]\d{3})+")
_MISSING_VALUES = ("", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "#n/a", "nan", "none", "null")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class ResultRow:
    """A row whose parsers raise InputError with the file, the line and the column."""

    source: TableRow

    @property
    def location(self) -> str:
        return self.source.origin

    def get_text(self, column: str) -> str:
        """Return the cell without the apostrophes by which a spreadsheet marks text. Empty if `column` is absent."""
        return normalize_label(self.source.cells.get(column, "")).strip("'\ufeff")

    def has_value(self, column: str) -> bool:
        return self.get_text(column).lower() not in _MISSING_VALUES

    def has_percent_unit(self, column: str) -> bool:
        """Return whether the cell or the column's heading states that the value is a percentage."""
        return self.get_text(column).endswith("%") or self.source.units.get(column) in ("%", "percent")

    def create_error(self, column: str, remedy: str) -> InputError:
        return InputError(f"{self.location}: {column} is '{self.get_text(column)}'. {remedy}")

    def get_name(self, column: str) -> str:
        """Return the text of a cell that must not be empty."""
        if not (name := self.get_text(column)):
            raise self.create_error(column, "Enter a name, or remove the row.")
        return name

    def parse_number(self, column: str, *, unit: str = "") -> float:
        """Return a non-negative number, which may be followed by `unit`."""
        value = parse_decimal(self.get_text(column), unit)
        if not value >= 0:
            raise self.create_error(column, "Write a non-negative number.")
        return value

    def parse_count(self, column: str) -> int:
        """Return a non-negative integer, which may have thousands separators."""
        text = self.get_text(column)
        if _GROUPED_INTEGER.fullmatch(text):
            return int(re.sub(r"\D", "", text))
        value = self.parse_number(column)
        if not value.is_integer():
            raise self.create_error(column, "Write an integer.")
        return int(value)

    def parse_boolean(self, column: str) -> bool:
        text = self.get_text(column).lower()
        if text not in _BOOLEANS:
            raise self.create_error(column, "Write true or false.")
        return _BOOLEANS[text]


def read_result_rows(path: Path, *, required: Sequence[str]) -> list[ResultRow]:
    """Return the rows of a table that has the `required` columns and at least one row."""
    rows = read_table(path, required=required, skip_comments=True)
    if not rows:
        raise InputError(f"{path} has a header but no rows. Add them, or run its study again.")
    return [ResultRow(row) for row in rows]
