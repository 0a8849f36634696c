"""The tables that `noisetrack score` prints."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from noisetrack._common.rounding import format_number
from noisetrack.report.tables import Table, aligned, width
from noisetrack.scoring.alignment import Alignment, count_confusions, sum_errors

_LINE_WIDTH = 100


@dataclass(frozen=True)
class ScoreReport:
    alignments: Mapping[str, Alignment]
    """By utterance id."""
    speakers: Mapping[str, str]
    """By utterance id. An utterance that is absent has the prefix of its id as its speaker."""
    missing_ids: Sequence[str]
    extra_ids: Sequence[str]
    counts_characters: bool

    @property
    def _count_columns(self) -> list[str]:
        unit, rate = ("characters", "cer") if self.counts_characters else ("words", "wer")
        return ["utterances", unit, "substitutions", "deletions", "insertions", "errors", rate, "ser"]

    def build_totals_table(self) -> Table:
        title = f"{'Character' if self.counts_characters else 'Word'} and sentence error rates (%)"
        header = [*self._count_columns, "missing", "extra"]
        row = [*_format_counts(list(self.alignments.values())), str(len(self.missing_ids)), str(len(self.extra_ids))]
        return Table(title, header, [row], range(len(header)))

    def build_speaker_table(self) -> Table:
        alignments_by_speaker: dict[str, list[Alignment]] = {}
        for utterance_id, alignment in self.alignments.items():
            speaker = self.speakers.get(utterance_id) or re.split("[-_]", utterance_id)[0]
            alignments_by_speaker.setdefault(speaker, []).append(alignment)
        header = ["speaker", *self._count_columns]
        rows = [[speaker, *_format_counts(alignments_by_speaker[speaker])] for speaker in sorted(alignments_by_speaker)]
        return Table("By speaker", header, rows, range(1, len(header)))

    def build_utterance_table(self) -> Table:
        """Return a row for each id of either file. One that was not scored has no counts."""
        header = ["utterance", *self._count_columns[1:-1], "status"]
        statuses = dict.fromkeys(self.alignments, "ok")
        statuses |= dict.fromkeys(self.missing_ids, "missing") | dict.fromkeys(self.extra_ids, "extra")
        rows = []
        for utterance_id, status in statuses.items():
            alignment = self.alignments.get(utterance_id)
            counts = _format_counts([alignment])[1:-1] if alignment else [""] * (len(header) - 2)
            rows.append([utterance_id, *counts, status])
        return Table("By utterance", header, rows, range(1, len(header) - 1))

    def build_confusion_table(self, *, limit: int) -> Table:
        confusions = count_confusions(list(self.alignments.values()), limit=limit)
        rows = [[str(count), *position] for position, count in confusions]
        return Table("Most frequent errors", ["count", "reference", "hypothesis", "error"], rows, {0})

    def build_alignment_table(self) -> Table:
        """Return a row for each position of the utterances that have errors."""
        rows = [
            [utterance_id, *position]
            for utterance_id, alignment in self.alignments.items()
            if alignment.edits
            for position in alignment.iterate_positions()
        ]
        return Table("Alignments", ["utterance", "reference", "hypothesis", "error"], rows, ())

    def format_alignments(self) -> Iterator[str]:
        """Yield terminal lines that show each erroneous hypothesis under its reference."""
        for utterance_id, alignment in self.alignments.items():
            if alignment.edits:
                yield utterance_id
                for columns in _wrap_columns(alignment):
                    yield from aligned(list(zip(("  REF", "  HYP", ""), *columns, strict=True)), gap=" ")
                yield ""


def _format_counts(alignments: Sequence[Alignment]) -> list[str]:
    counts = sum_errors(alignments)
    integers = (
        counts.utterances,
        counts.reference_tokens,
        counts.substitutions,
        counts.deletions,
        counts.insertions,
        counts.errors,
    )
    error_rate = format_number(100 * counts.errors / counts.reference_tokens, 2) if counts.reference_tokens else ""
    sentence_error_rate = format_number(100 * counts.utterances_with_errors / counts.utterances, 2)
    return [*map(str, integers), error_rate, sentence_error_rate]


def _wrap_columns(alignment: Alignment) -> Iterator[list[tuple[str, str, str]]]:
    """Yield the (reference, hypothesis, error letter) columns that fit on each line."""
    columns: list[tuple[str, str, str]] = []
    line_width = 0
    for reference_token, hypothesis_token, error_type in alignment.iterate_positions():
        column_width = max(width(reference_token), width(hypothesis_token))
        if columns and line_width + column_width > _LINE_WIDTH:
            yield columns
            columns = []
            line_width = 0
        gap = "*" * column_width
        columns.append((reference_token or gap, hypothesis_token or gap, error_type[:1].upper()))
        line_width += column_width + 1
    yield columns
