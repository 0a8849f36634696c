"""The input of `noisetrack compare`: a WER table, with the utterance counts and costs in its directory."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from noisetrack._common.formatting import format_list
from noisetrack.conditions.labels import normalize_snr
from noisetrack.errors import InputError
from noisetrack.scoring.results import UTTERANCES_FILE_NAME, ResultKey, Results
from noisetrack.scoring.wer_table import WerEntry, WerTable, read_real_time_factors, read_wer_table
from noisetrack.text.files import normalize_label

_MAX_MEAN_FRACTION = 1.5
"""A method's mean WER up to this value may be a fraction, which insertions can raise above 1."""


@dataclass
class Run:
    """One study's results. Methods and noises are in lower case, as in `table`."""

    name: str
    path: Path
    table: WerTable
    real_time_factors: dict[str, float] = field(default_factory=dict)
    results: Results | None = None
    result_keys: dict[ResultKey, ResultKey] = field(default_factory=dict)
    """The key in `results` for each key in `table`."""
    missing_results_reason: str = ""

    def require_results(self, option: str) -> Results:
        """Return `results`, or raise InputError that names the command-line `option` which requires them."""
        if self.results is None:
            raise InputError(
                f"{option} requires per-utterance counts, but {self.missing_results_reason}. "
                "Give the study's results directory."
            )
        return self.results


def read_runs(paths: Sequence[Path]) -> list[Run]:
    """Read results directories or tables. Each run is named after its directory or file, or its path if ambiguous."""
    table_paths = [_find_wer_table(path) for path in paths]
    naming_schemes = (
        [path.resolve().parent.name if path.name == "wer.csv" else path.stem for path in table_paths],
        [str(path) for path in paths],
        [f"{path} ({number})" for number, path in enumerate(paths, 1)],
    )
    unique_names = next(names for names in naming_schemes if len(set(names)) == len(names))
    return list(map(_read_run, unique_names, table_paths, strict=True))


def _find_wer_table(path: Path) -> Path:
    if path.name in (UTTERANCES_FILE_NAME, "wer.md"):
        return path.with_name("wer.csv")
    if not path.is_dir():
        return path
    if (path / "wer.csv").exists():
        return path / "wer.csv"
    nested_tables = [*path.glob("*/wer.csv"), *path.glob("*/*/wer.csv")]
    directories = sorted(str(table_path.parent) for table_path in nested_tables)
    remedy = f"Name one of {format_list(directories)}." if directories else "Name a finished study's directory."
    raise InputError(f"{path} contains no wer.csv. {remedy}")


def _read_run(name: str, path: Path) -> Run:
    run = Run(name, path, read_wer_table(path))
    cost_path = path.with_name("cost.csv")
    if cost_path.exists():
        run.real_time_factors = {method.lower(): value for method, value in read_real_time_factors(cost_path).items()}
    if path.with_name(UTTERANCES_FILE_NAME).exists():
        _attach_results(run, Results.read(path.parent))
    else:
        run.missing_results_reason = f"{path} has no {UTTERANCES_FILE_NAME} beside it"
    if run.results is None:
        _check_percent_unit(run.table)
    return run


def _attach_results(run: Run, results: Results) -> None:
    """Set `run.results` if its counts reproduce every row of the table. Rows removed from the table stay excluded."""
    result_keys = {
        (normalize_label(method).lower(), normalize_label(noise).lower(), normalize_snr(snr) or ""): (
            method,
            noise,
            snr,
        )
        for method, noise, snr in results.conditions
    }
    for key, entry in run.table.entries.items():
        if key not in result_keys or not _matches_counts(entry, results, result_keys[key]):
            run.missing_results_reason = f"{entry.location} disagrees with {UTTERANCES_FILE_NAME}, which is ignored"
            return
    run.results = results
    run.result_keys = result_keys


def _matches_counts(entry: WerEntry, results: Results, key: ResultKey) -> bool:
    word_count = results.word_counts.sum()
    if not word_count or entry.word_count not in (None, word_count):
        return False
    wer = 100 * results.get_error_counts(key).sum() / word_count
    return abs(wer - entry.wer.value) <= entry.tolerance + 1e-9


def _check_percent_unit(table: WerTable) -> None:
    """Raise InputError if a method's WERs may be fractions, and neither counts nor a percent sign give their unit."""
    entries_by_method = defaultdict(list)
    for (method, _, _), entry in table.entries.items():
        entries_by_method[method].append(entry)
    for method, entries in entries_by_method.items():
        if any(entry.is_percent for entry in entries):
            continue
        if 0 < fmean(entry.wer.value for entry in entries) <= _MAX_MEAN_FRACTION:
            largest = max(entries, key=lambda entry: entry.wer.value)
            wer = largest.wer.value
            raise InputError(
                f"{largest.location}: wer seems to hold fractions, where percent is expected: the highest value of "
                f"{table.display_names[method]} is {wer:g}. Multiply the values by 100 ({100 * wer:g}), "
                "or, if they are percentages, name the column 'wer (%)'."
            )
