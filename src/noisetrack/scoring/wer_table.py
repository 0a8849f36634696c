"""wer.csv and the tables beside it, as noisetrack writes them, a spreadsheet saves them or a user types them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from noisetrack.conditions.labels import CLEAN, NO_SNR, normalize_snr
from noisetrack.errors import InputError
from noisetrack.scoring.bootstrap import Estimate
from noisetrack.scoring.method_traits import MethodTraits, read_method_traits
from noisetrack.scoring.results import CONDITION_COLUMNS, ResultKey
from noisetrack.scoring.table_rows import ResultRow, read_result_rows
from noisetrack.scoring.wer import ERROR_TYPES
from noisetrack.text.files import normalize_label, read_lines

_MARKDOWN_UPPER_BOUND = re.compile(r"\| (.+?) \| .*\(upper bound\).*\|")
_STORED_ROUNDING_ERROR = 0.006
"""wer.csv has two decimals, which a spreadsheet may round a second time."""


class WerEntry(NamedTuple):
    """One row of wer.csv. A value that the row omits is NaN or None."""

    wer: Estimate
    tolerance: float
    """The largest rounding error of `wer.value`, in points."""
    word_count: int | None
    is_percent: bool
    """Whether a percent sign or the row's counts confirm the unit."""
    location: str


@dataclass
class WerTable:
    """Methods and noises are in lower case, since a study's names are case-insensitive."""

    entries: dict[ResultKey, WerEntry] = field(default_factory=dict)
    display_names: dict[str, str] = field(default_factory=dict)
    """The first spelling of each method and noise."""
    traits: dict[str, MethodTraits] = field(default_factory=dict)

    @property
    def upper_bounds(self) -> set[str]:
        return {method for method, traits in self.traits.items() if traits.is_upper_bound}

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(method for method, _, _ in self.entries))


def read_wer_table(path: Path) -> WerTable:
    """Read the WER table at `path`, and the methods' traits that its directory records."""
    table = WerTable(traits=_read_traits(path.parent))
    for row in read_result_rows(path, required=[*CONDITION_COLUMNS, "wer"]):
        method = row.get_name("method")
        noise = row.get_name("noise")
        key = (method.lower(), noise.lower(), _parse_snr(row))
        if key in table.entries:
            raise InputError(f"{row.location}: this condition is also on {table.entries[key].location}. Remove one.")
        table.entries[key] = _parse_entry(row)
        table.display_names.setdefault(method.lower(), method)
        table.display_names.setdefault(noise.lower(), noise)
    return table


def read_real_time_factors(path: Path) -> dict[str, float]:
    """Return each method's real-time factor from the cost.csv at `path`. Methods without one are omitted."""
    rows = read_result_rows(path, required=["method", "real_time_factor"])
    measured_rows = [row for row in rows if row.has_value("real_time_factor")]
    return {row.get_name("method"): row.parse_number("real_time_factor") for row in measured_rows}


def average_entries(entries: Sequence[WerEntry]) -> Estimate:
    """Return the pooled WER. Its interval is exact for fully correlated conditions, and conservative otherwise."""
    word_counts = [entry.word_count or 0 for entry in entries]
    weights = word_counts if all(word_counts) else None
    return Estimate(*np.average([entry.wer for entry in entries], axis=0, weights=weights).tolist())


def _read_traits(results_directory: Path) -> dict[str, MethodTraits]:
    """Return the traits in methods.csv, or the upper bounds in wer.md for the results of earlier releases."""
    methods_path = results_directory / "methods.csv"
    markdown_path = results_directory / "wer.md"
    if methods_path.exists():
        return read_method_traits(methods_path)
    if markdown_path.exists():
        matches = filter(None, map(_MARKDOWN_UPPER_BOUND.match, read_lines(markdown_path)))
        names = [normalize_label(match[1].replace("\\", "")).lower() for match in matches]
        return dict.fromkeys(names, MethodTraits(is_upper_bound=True))
    return {}


def _parse_snr(row: ResultRow) -> str:
    if row.get_text("noise").lower() == CLEAN:
        if row.has_value("snr") and row.get_text("snr").lower() not in (CLEAN, "inf"):
            raise row.create_error("snr", "Leave it empty for clean speech.")
        return ""
    # A condition that adds no noise, such as a room alone. In a typed row with no counts, the SNR may be forgotten.
    if row.get_text("snr").lower() == NO_SNR or (not row.has_value("snr") and row.has_value("words")):
        return ""
    snr = normalize_snr(row.get_text("snr"))
    if snr is None:
        raise row.create_error("snr", f"Write a number of dB, or '{NO_SNR}' for a condition that adds no noise.")
    return snr


def _parse_entry(row: ResultRow) -> WerEntry:
    """Parse a row, and check its WER against its own interval and counts."""
    wer = row.parse_number("wer", unit="%")
    is_percent = row.has_percent_unit("wer")
    decimals = row.get_text("wer").rstrip("% ").replace(",", ".").partition(".")[2]
    tolerance = 0.5 * 10.0 ** -len(decimals) + _STORED_ROUNDING_ERROR
    word_count = row.parse_count("words") if row.has_value("words") else None
    if word_count == 0:
        raise row.create_error("words", "A WER requires at least 1 reference word. Remove the row.")

    low = row.parse_number("ci_low", unit="%") if row.has_value("ci_low") else math.nan
    high = row.parse_number("ci_high", unit="%") if row.has_value("ci_high") else math.nan
    if wer < low - tolerance or wer > high + tolerance:
        raise row.create_error("wer", f"That is outside its interval, {low:g} to {high:g}. Correct ci_low and ci_high.")

    if word_count and all(map(row.has_value, ERROR_TYPES)):
        exact_wer = 100 * sum(map(row.parse_count, ERROR_TYPES)) / word_count
        if abs(exact_wer - wer) > tolerance:
            raise row.create_error("wer", f"The row's counts give {exact_wer:.2f} percent. Correct wer or the counts.")
        wer = exact_wer
        tolerance = 0
        is_percent = True
    interval = (min(low, wer), max(high, wer)) if low <= high else (math.nan, math.nan)
    return WerEntry(Estimate(wer, *interval), tolerance, word_count, is_percent, row.location)
