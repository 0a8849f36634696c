"""Read tables: delimited text, JSON lines and workbooks."""

import csv
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import multimode
from typing import Any

lazy import python_calamine

from noisetrack.errors import InputError
from noisetrack.text.files import normalize_label, read_lines

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_SEPARATORS = "\t;,|"
_TITLE_LINES = 50
_MAX_LINES_PER_ROW = 50
_MAX_NAME_LENGTH = 200
_UNIT = re.compile(r"\s*(?:[(\[](.*)[)\]]|(%))$")

type _NumberedCells = tuple[int, list[str]]


class MissingHeaderError(InputError):
    """No header has the required columns, so the file may be in another format."""


@dataclass(frozen=True)
class TableRow:
    origin: str
    """'FILE, line N'."""
    cells: dict[str, str]
    """Stripped text by column name, which is in lower case with underscores: 'Speaker ID' is `speaker_id`."""
    units: Mapping[str, str] = field(default_factory=dict)
    """The units that were stripped from column names: {'wer': '%'} for 'WER (%)'."""


@dataclass(frozen=True)
class _Header:
    names: list[str]
    units: dict[str, str]


@dataclass(frozen=True)
class _TableParser:
    path: Path
    required: Collection[str]
    aliases: Mapping[str, Sequence[str]]
    skip_comments: bool
    unique_columns: Collection[str] | None
    problems: list[str] | None

    def report_problem(self, origin: str, message: str) -> None:
        if self.problems is None:
            raise InputError(f"{origin}: {message}")
        self.problems.append(f"{origin}: {message}")

    def create_header_error(self) -> MissingHeaderError:
        columns = ", ".join(self.required)
        return MissingHeaderError(f"{self.path} has no header with the columns {columns}. Add one, or rename them.")

    def parse_header(self, cells: Sequence[str]) -> _Header:
        labels = [normalize_label(cell[:_MAX_NAME_LENGTH]).strip("\"' ").lower() for cell in cells]
        bare_labels = set(labels)
        names = []
        units = []
        for label in labels:
            unit = _UNIT.search(label)
            if unit and label[: unit.start()] in bare_labels:  # Beside 'text', 'text (English)' is another column.
                unit = None
            names.append(re.sub(r"[ -]", "_", label[: unit.start()] if unit else label))
            units.append(unit[1] or unit[2] if unit else None)
        for canonical_name, spellings in self.aliases.items():
            match = next((name for name in (canonical_name, *spellings) if name in names), None)
            names = [canonical_name if name == match else name for name in names]
        return _Header(names, {name: unit for name, unit in zip(names, units, strict=True) if unit})

    def has_required_columns(self, header: _Header) -> bool:
        return set(self.required) <= set(header.names)

    def parse_delimited(self, lines: list[str]) -> list[TableRow]:
        for index, line in enumerate(lines[:_TITLE_LINES]):
            for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
                cells = _split_quoted_row([line], separator)[0] or line.split(separator)
                if self.has_required_columns(self.parse_header(cells)):
                    body = list(self.split_rows(lines, index + 1, separator))
                    return self.build_rows((index + 1, cells), body, separator)
        raise self.create_header_error()

    def split_rows(self, lines: list[str], index: int, separator: str) -> Iterator[_NumberedCells]:
        while index < len(lines):
            cells: list[str] | None = lines[index].split(separator)
            line_count = 1
            if '"' in lines[index] and not (self.skip_comments and lines[index].startswith("#")):
                quoted_cells, line_count = _split_quoted_row(lines[index : index + _MAX_LINES_PER_ROW], separator)
                # Many TSV writers never quote, so there a mark that is not valid quoting is text.
                cells = quoted_cells or (cells if separator == "\t" else None)
            if cells is None:
                message = "a quotation mark is not closed in this row. Close it or remove it."
                self.report_problem(f"{self.path}, line {index + 1}", message)
            else:
                yield index + 1, [cell.strip() for cell in cells]
            index += line_count

    def parse_workbook(self) -> list[TableRow]:
        tables = {}
        for sheet_name, rows in _read_sheets(self.path).items():
            for line_number, cells in rows[:_TITLE_LINES]:
                if self.has_required_columns(self.parse_header(cells)):
                    tables[sheet_name] = self.build_rows((line_number, cells), rows[line_number:], "\t")
                    break
        if not tables:
            raise self.create_header_error()
        if len(tables) > 1:
            raise InputError(f"{self.path} has a table on several sheets: {', '.join(tables)}. Keep one in each file.")
        return next(iter(tables.values()))

    def parse_json(self, lines: list[str]) -> list[TableRow]:
        headers: dict[tuple[str, ...], _Header] = {}
        records = []
        for origin, record in parse_json_records(self.path, lines):
            keys = tuple(record)
            if keys not in headers:
                headers[keys] = self.parse_header(keys)
            records.append((origin, headers[keys], record.values()))
        if not any(map(self.has_required_columns, headers.values())):
            raise self.create_header_error()
        rows = []
        for origin, header, values in records:
            if missing_names := [name for name in self.required if name not in header.names]:
                self.report_problem(origin, f"the key '{missing_names[0]}' is missing. Add it, or remove the line.")
            else:
                cells = dict(zip(header.names, map(format_cell, values), strict=True))
                rows.append(TableRow(origin, cells, header.units))
        return rows

    def build_rows(self, header_row: _NumberedCells, body: list[_NumberedCells], separator: str) -> list[TableRow]:
        header_line_number, header_cells = header_row
        header = self.parse_header(header_cells)
        for name in header.names if self.unique_columns is None else self.unique_columns:
            if name and header.names.count(name) > 1:
                raise InputError(f"{self.path}, line {header_line_number}: two columns are named '{name}'. Rename one.")
        header_key = _fold_cells(header_cells)
        body = [
            (line_number, cells)
            for line_number, cells in body
            if any(cells) and _fold_cells(cells) != header_key and not (self.skip_comments and cells[0][:1] == "#")
        ]
        width = len(header.names)
        if separator != "\t" and body:
            # Where rows omit their last columns, an unquoted comma shifts cells without passing the header's end.
            required_width = max((header.names.index(name) + 1 for name in self.required), default=0)
            width = min(width, max(required_width, *multimode(len(cells) for _, cells in body)))
        rows = []
        for line_number, cells in body:
            origin = f"{self.path}, line {line_number}"
            if any(cells[width:]):
                remedy = f"Quote a cell that holds {separator!r}, or give every row all its columns."
                self.report_problem(origin, f"more cells than the header or the other rows have. {remedy}")
                continue
            cells += [""] * (len(header.names) - len(cells))
            named_cells = {name: cell for name, cell in zip(header.names, cells, strict=False) if name}
            rows.append(TableRow(origin, named_cells, header.units))
        return rows


def read_table(
    path: Path,
    *,
    required: Collection[str],
    aliases: Mapping[str, Sequence[str]] = {},
    skip_comments: bool = False,
    unique_columns: Collection[str] | None = None,
    problems: list[str] | None = None,
) -> list[TableRow]:
    """Return the rows under the first header that has the `required` columns. There may be none.

    Title rows, empty rows and repeated headers are skipped.

    Args:
        aliases: Other spellings of a canonical column name, best first. Only the first that is present is renamed.
        skip_comments: Skip rows that start with '#'.
        unique_columns: The column names that must not repeat; by default, all.
        problems: If given, a malformed row is reported there and skipped. Otherwise it raises `InputError`.

    Raises:
        MissingHeaderError: No header has the `required` columns.
    """
    parser = _TableParser(path, required, aliases, skip_comments, unique_columns, problems)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return parser.parse_workbook()
    lines = read_lines(path)
    return parser.parse_json(lines) if is_json(lines) else parser.parse_delimited(lines)


def is_json(lines: Sequence[str]) -> bool:
    """Return whether the text starts as JSON lines do, or as a JSON array of objects."""
    return bool(re.match(r'\s*(\[\s*)?\{\s*"', "".join(line[:100] for line in lines[:_TITLE_LINES])))


def parse_json_records(path: Path, lines: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the origin and the object of each JSON line, or of each element of one JSON array."""
    text = "\n".join(lines)
    decoder = json.JSONDecoder()
    delimiters = re.compile(r"[\s,\[\]]*")
    line_number = 1
    start = end = 0
    while (gap := delimiters.match(text, end)) and gap.end() < len(text):
        line_number += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            record, end = decoder.raw_decode(text, start)
            if "\\ud" in text[start:end].lower():
                json.dumps(record, ensure_ascii=False).encode()  # An unpaired surrogate could never be written.
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line_number}: invalid JSON ({error}). Correct it.") from None
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {line_number}: expected a JSON object. Write one object on each line.")
        yield f"{path}, line {line_number}", record


def format_cell(value: object) -> str:
    """Return a JSON or workbook value as the text that a CSV file would hold."""
    match value:
        case None:
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case list() | dict():
            return json.dumps(value, ensure_ascii=False)
        case _:
            return str(value).strip()


def _fold_cells(cells: Sequence[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells if cell]


def _split_quoted_row(lines: Sequence[str], separator: str) -> tuple[list[str] | None, int]:
    """Return the first row's cells and its line count. The cells are None if its quoting is invalid."""
    terminated_lines = (line + "\n" for line in [*lines, ""])
    reader = csv.reader(terminated_lines, delimiter=separator, skipinitialspace=True, strict=separator == "\t")
    try:
        cells = next(reader)
    except csv.Error:
        return None, 1
    # Two stray marks pair up, and would hide the rows between them in one cell.
    hides_rows = any(separator in cell.partition("\n")[2] and cell.count(separator) >= len(cells) - 1 for cell in cells)
    return (None, 1) if hides_rows or reader.line_num > len(lines) else (cells, reader.line_num)


def _read_sheets(path: Path) -> dict[str, list[_NumberedCells]]:
    load_merged_cells = path.suffix.lower() != ".ods"  # calamine cannot list them in that format.
    sheets = {}
    try:
        with python_calamine.CalamineWorkbook.from_path(path) as workbook:
            for name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=load_merged_cells)
                rows = [list(map(format_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
                # A cell merged over several rows, such as a speaker's name, belongs to each of them.
                for (first_row, column), (last_row, _) in sheet.merged_cell_ranges if load_merged_cells else ():
                    for row in rows[first_row + 1 : last_row + 1]:
                        row[column : column + 1] = rows[first_row][column : column + 1]
                sheets[name] = list(enumerate(rows, 1))
    except (python_calamine.CalamineError, OSError) as error:
        raise InputError(f"{path} cannot be read as a workbook ({error}). Check the path, or save it as CSV.") from None
    return sheets
