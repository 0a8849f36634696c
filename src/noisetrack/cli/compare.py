"""`noisetrack compare`: rank a run's methods against a baseline, or compare several runs."""

import math
from pathlib import Path

from noisetrack.cli.options import Subparsers, add_command, add_format_option, add_list_option
lazy from noisetrack.errors import InputError
lazy from noisetrack.report.change_tables import ChangeTables
lazy from noisetrack.report.comparison_table import ComparisonTable
lazy from noisetrack.report.printing import print_tables
lazy from noisetrack.scoring.comparison import compare_runs, describe_mismatches
lazy from noisetrack.scoring.runs import read_runs
lazy from noisetrack.scoring.selection import select_comparisons
lazy from noisetrack.scoring.utterance_changes import list_method_pairs
lazy from noisetrack.scoring.utterance_groups import normalize_column_name


def add_parser(commands: Subparsers) -> None:
    parser = add_command(
        commands,
        "compare",
        "Rank a run's methods against a baseline, or compare several runs",
        "results/paper --baseline vts",
        "results/paper --method pf-ar1 tracked --noise traffic --snr 0 5",
        "results/paper --by speaker --format csv > speakers.csv",
        "results/paper --baseline vts --method pf-ar1 --by utterance --confusions",
        "results/published/paper results/paper",
        "results/published/paper results/mine --baseline cmn --format latex > table.tex",
    )
    parser.add_argument(
        "results",
        nargs="+",
        metavar="RESULTS",
        type=Path,
        help="results directories or wer.csv files, the reference first",
    )
    parser.add_argument(
        "--baseline",
        metavar="METHOD",
        help="compare every method with this one (default: in one run cmn, or else each bare recognizer; "
        "in several, the first run's same method)",
    )
    add_list_option(parser, "--method", "NAME", "only these methods")
    add_list_option(parser, "--noise", "NAME", "only these noises; 'clean' is clean speech")
    add_list_option(parser, "--snr", "DB", "only these SNRs")
    parser.add_argument(
        "--by",
        metavar="COLUMN",
        help="a ranking for each noise, snr, condition, speaker, or value of a manifest's column; "
        "'utterance' lists the utterances whose errors changed",
    )
    parser.add_argument(
        "--confusions",
        nargs="?",
        type=int,
        const=10,
        metavar="N",
        help="show the N confusions that a method gained most, and the N that it lost most (default: 10)",
    )
    parser.add_argument(
        "--at-wer", type=float, metavar="PERCENT", help="read the gain in dB here (default: over all shared WERs)"
    )
    add_format_option(parser)


def run_command(
    *,
    results: list[Path],
    baseline: str | None,
    method: list[str],
    noise: list[str],
    snr: list[str],
    by: str | None,
    confusions: int | None,
    at_wer: float | None,
    style: str,
) -> None:
    """Print the comparison. The parameters are the command's options."""
    if at_wer is not None and not 0 < at_wer < math.inf:
        raise InputError(f"--at-wer is {at_wer:g}. Give a WER above 0, in percent.")
    if confusions is not None and confusions < 1:
        raise InputError(f"--confusions must be 1 or more, got {confusions}.")
    is_csv = style == "csv"
    if is_csv and by and confusions:
        raise InputError("A CSV file holds one table. Choose one of --by and --confusions.")
    column = None if by is None else normalize_column_name(by)
    is_by_utterance = column == "utterance"
    group_by = None if is_by_utterance else column
    runs = read_runs(results)
    selection = select_comparisons(runs, baseline=baseline, methods=method, noises=noise, snrs=snr, group_by=group_by)

    if is_by_utterance or (is_csv and confusions):
        tables = []
        notes = []
        warnings = [*selection.warnings, *describe_mismatches(runs, selection)]
    else:
        comparison = compare_runs(runs, selection, at_wer=at_wer)
        formatter = ComparisonTable(runs, selection, comparison, group_by=group_by)
        tables = [formatter.build_csv_table() if is_csv else formatter.build_display_table()]
        notes = formatter.format_notes(at_wer=at_wer)
        warnings = comparison.warnings

    if is_by_utterance or confusions:
        pairs = list_method_pairs(runs, selection, option="--by utterance" if is_by_utterance else "--confusions")
        changes = ChangeTables(runs, selection, pairs, is_csv=is_csv)
        if is_by_utterance:
            tables += changes.build_utterance_tables()
        if confusions:
            tables += changes.build_confusion_tables(limit=confusions)
        notes += changes.notes
        warnings += dict.fromkeys(changes.warnings)
    print_tables(style, tables, notes, warnings)
