"""`noisetrack score`: the error rate of a recognizer's transcripts against references."""

import gc
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from noisetrack.cli.options import Subparsers, add_command, add_format_option
lazy from noisetrack._common.formatting import format_count, format_list
lazy from noisetrack.errors import InputError
lazy from noisetrack.report.printing import print_tables
lazy from noisetrack.report.score_tables import ScoreReport
lazy from noisetrack.scoring.transcript_alignment import align_transcripts
lazy from noisetrack.scoring.transcript_pairs import IdMode, TranscriptPair, read_transcript_pair
lazy from noisetrack.text.equivalents import read_equivalents
lazy from noisetrack.text.normalizers import TextNormalizer, create_tokenizer
lazy from noisetrack.text.transcript_checks import check_word_spacing


def add_parser(commands: Subparsers) -> None:
    parser = add_command(
        commands,
        "score",
        "Score transcripts against references, in any language",
        "data/test/text decoded.txt",
        "ref.csv hyp.jsonl --normalizer english --alignments --confusions 20",
        "ref.txt hyp.txt --language zh --unit character",
        "ref.stm hyp.ctm --costs sclite --by speaker --format csv",
        "hypotheses.tsv",
    )
    parser.add_argument(
        "reference", metavar="REF", type=Path, help="'ID WORDS' lines, plain lines, a table, or sclite's trn or stm"
    )
    parser.add_argument(
        "hypothesis", metavar="HYP", type=Path, nargs="?", help="the same, or ctm; omit it if REF has both sides"
    )
    normalizer_options = parser.add_mutually_exclusive_group()
    normalizer_options.add_argument(
        "--normalizer",
        choices=["basic", "english", "none"],
        default="basic",
        help="basic (the default) removes case, punctuation and tags; english also unifies numbers and spellings",
    )
    normalizer_options.add_argument(
        "--verbatim", dest="normalizer", action="store_const", const="none", help="the same as --normalizer none"
    )
    parser.add_argument("--language", metavar="CODE", help="an ISO 639 code, such as tr or he, for its spelling rules")
    parser.add_argument("--unit", choices=["word", "character"], help="what is counted (default: word)")
    parser.add_argument(
        "--equivalents", metavar="FILE", type=Path, help="lines of spellings that count as the same: 'okay, ok'"
    )
    parser.add_argument(
        "--ids",
        choices=["auto", "first-word", "none"],
        default="auto",
        help="whether a line starts with an id (default: auto); none pairs the utterances in order",
    )
    parser.add_argument("--alignments", action="store_true", help="show each utterance that has errors")
    parser.add_argument(
        "--confusions", nargs="?", type=int, const=10, metavar="N", help="show the N most frequent errors (default: 10)"
    )
    parser.add_argument(
        "--by",
        choices=["speaker", "utterance"],
        help="counts for each; if REF names no speakers, a speaker is an id up to its first - or _",
    )
    parser.add_argument(
        "--missing",
        choices=["delete", "skip", "fail"],
        default="delete",
        help="an utterance that HYP lacks counts as deleted (the default), is left out, or is an error",
    )
    parser.add_argument(
        "--costs",
        choices=["equal", "sclite"],
        default="equal",
        help="align for the fewest errors (the default), or exactly as sclite does",
    )
    add_format_option(parser)


@contextmanager
def _disable_garbage_collection() -> Iterator[None]:
    """Allocating millions of tuples triggers many collections, and none of the tuples is in a cycle."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_disable_garbage_collection()
def run_command(
    *,
    reference: Path,
    hypothesis: Path | None,
    normalizer: Literal["basic", "english", "none"],
    language: str | None,
    unit: Literal["word", "character"] | None,
    equivalents: Path | None,
    ids: IdMode,
    alignments: bool,
    confusions: int | None,
    by: str | None,
    missing: str,
    costs: Literal["equal", "sclite"],
    style: str,
) -> None:
    if confusions is not None and confusions < 1:
        raise InputError(f"--confusions must be 1 or more, got {confusions}.")
    if style == "csv" and alignments + bool(confusions) + bool(by) > 1:
        raise InputError("A CSV file holds one table. Choose one of --alignments, --confusions and --by.")
    spelling_groups = read_equivalents(equivalents) if equivalents else ()
    try:
        text_normalizer = TextNormalizer(normalizer, language, unit, spelling_groups)
    except ValueError as error:
        raise InputError(f"--language: {error}.") from None

    pair = read_transcript_pair(reference, hypothesis, ids=ids)
    hypothesis = hypothesis or reference
    missing_ids = [utterance_id for utterance_id in pair.references if utterance_id not in pair.hypotheses]
    extra_ids = [utterance_id for utterance_id in pair.hypotheses if utterance_id not in pair.references]
    warnings = pair.notices + _check_ids(pair, missing_ids, extra_ids, reference, hypothesis, missing=missing)
    if (missing_ids or extra_ids) and by != "utterance":
        warnings.append("--by utterance lists every missing and extra id.")
    text_normalizer = text_normalizer.detect_language([*pair.references.values(), *pair.hypotheses.values()])
    warnings += text_normalizer.check_references(pair.references.values(), origin=str(reference))
    if unit is None and pair.references and not "".join(pair.references.values()).isascii():
        # References that are segmented into words cannot be compared with hypotheses that are not.
        check_word_spacing(list(pair.hypotheses.values()), origin=str(hypothesis))

    scored_ids = list(filter(pair.hypotheses.__contains__, pair.references) if missing == "skip" else pair.references)
    alignments_by_id = align_transcripts(pair, scored_ids, create_tokenizer(text_normalizer), costs=costs)
    if not any(alignment.reference for alignment in alignments_by_id.values()):
        raise InputError(f"{reference} has no words in the utterances to score, so there is no WER. Add them.")
    report = ScoreReport(alignments_by_id, pair.speakers, missing_ids, extra_ids, counts_characters=unit == "character")

    tables = []
    if alignments and style == "text":
        sys.stdout.writelines(f"{line}\n" for line in report.format_alignments())
    elif alignments:
        tables.append(report.build_alignment_table())
    if by:
        tables.append(report.build_speaker_table() if by == "speaker" else report.build_utterance_table())
    if confusions:
        tables.append(report.build_confusion_table(limit=confusions))
    if style != "csv" or not tables:
        tables.append(report.build_totals_table())
    print_tables(style, tables, [f"Scored as {text_normalizer.describe()}."], warnings)


def _check_ids(
    pair: TranscriptPair,
    missing_ids: Sequence[str],
    extra_ids: Sequence[str],
    reference: Path,
    hypothesis: Path,
    *,
    missing: str,
) -> list[str]:
    """Return warnings about unmatched ids. Raise InputError if no id matches, or if `missing` is 'fail'."""
    if missing_ids and extra_ids and len(missing_ids) == len(pair.references):
        raise InputError(
            f"{reference} and {hypothesis} share no id: the first ones are '{missing_ids[0][:80]}' and "
            f"'{extra_ids[0][:80]}'. Use the same ids in both files (in stm and ctm, the same recordings and "
            "channels). If the ids are missing, --ids none pairs the utterances in order."
        )
    warnings = []
    if missing_ids:
        treatment = {"delete": ", scored as all deleted", "skip": ", not scored", "fail": ""}[missing]
        id_count = format_count(len(missing_ids), "id")
        warnings.append(f"{hypothesis} lacks {id_count} of {reference}{treatment}: {format_list(missing_ids)}.")
    if extra_ids:
        id_count = format_count(len(extra_ids), "id")
        warnings.append(f"{reference} lacks {id_count} of {hypothesis}, not scored: {format_list(extra_ids)}.")
    if missing_ids and missing == "fail":
        raise InputError(" ".join([*warnings, "Add the missing lines, or choose --missing delete or skip."]))
    return warnings
