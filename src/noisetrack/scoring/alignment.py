"""Alignments of hypotheses with references, and their error counts. NumPy is not imported, so `score` starts fast."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import NamedTuple

import jiwer

type Tokens = tuple[str, ...]
type _TokenPair = tuple[Tokens, Tokens]
type Edits = Sequence[tuple[str, int, int]]
"""Each edit is its error type, its index in the reference and its index in the hypothesis."""

SUBSTITUTION = "substitution"
DELETION = "deletion"
INSERTION = "insertion"

_BATCH_SIZE = 1000
"""Pairs in one call of jiwer, whose result takes several times the memory of the edits."""


class Alignment(NamedTuple):
    reference: Tokens
    hypothesis: Tokens
    edits: Edits

    def iterate_positions(self) -> Iterator[tuple[str, str, str]]:
        """Yield each position's reference token, hypothesis token and error type. An absent one is ''."""
        next_index = 0
        for error_type, reference_index, hypothesis_index in self.edits:
            yield from ((token, token, "") for token in self.reference[next_index:reference_index])
            reference_token = "" if error_type == INSERTION else self.reference[reference_index]
            hypothesis_token = "" if error_type == DELETION else self.hypothesis[hypothesis_index]
            yield reference_token, hypothesis_token, error_type
            next_index = reference_index + (error_type != INSERTION)
        yield from ((token, token, "") for token in self.reference[next_index:])


class ErrorCounts(NamedTuple):
    utterances: int
    reference_tokens: int
    substitutions: int
    deletions: int
    insertions: int
    utterances_with_errors: int

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions


def align_with_equal_costs(references: Sequence[Tokens], hypotheses: Sequence[Tokens]) -> list[Alignment]:
    """Return an alignment with the fewest errors for each pair, from jiwer."""
    # jiwer's own search skips a common prefix and suffix. Removing them first leaves few distinct pairs to align.
    occurrences = defaultdict(list)
    for index, (reference, hypothesis) in enumerate(zip(references, hypotheses, strict=True)):
        if reference != hypothesis:
            offset, pair = _strip_common_affixes(reference, hypothesis)
            occurrences[pair].append((index, offset))
    edits: list[Edits] = [()] * len(references)
    for pair_occurrences, chunks in zip(occurrences.values(), _compute_chunks(occurrences), strict=True):
        pair_edits = _expand_chunks(chunks)
        for index, offset in pair_occurrences:
            edits[index] = [(error_type, row + offset, column + offset) for error_type, row, column in pair_edits]
    return list(map(Alignment, references, hypotheses, edits, strict=True))


def _strip_common_affixes(reference: Tokens, hypothesis: Tokens) -> tuple[int, _TokenPair]:
    """Return the length of the common prefix, and both sides without it and without the common suffix."""
    start = 0
    reference_end = len(reference)
    hypothesis_end = len(hypothesis)
    while start < reference_end and start < hypothesis_end and reference[start] == hypothesis[start]:
        start += 1
    while (
        start < reference_end
        and start < hypothesis_end
        and reference[reference_end - 1] == hypothesis[hypothesis_end - 1]
    ):
        reference_end -= 1
        hypothesis_end -= 1
    return start, (reference[start:reference_end], hypothesis[start:hypothesis_end])


def _compute_chunks(pairs: Iterable[_TokenPair]) -> Iterator[list[jiwer.AlignmentChunk]]:
    for batch in batched(pairs, _BATCH_SIZE, strict=False):
        # The text is tokenized already, so the transforms only copy the batch.
        output = jiwer.process_words(
            [list(reference) for reference, _ in batch],  # type: ignore[misc]
            [list(hypothesis) for _, hypothesis in batch],  # type: ignore[misc]
            reference_transform=list,  # type: ignore[arg-type]
            hypothesis_transform=list,  # type: ignore[arg-type]
        )
        yield from output.alignments


def _expand_chunks(chunks: Sequence[jiwer.AlignmentChunk]) -> Edits:
    edits = []
    for chunk in chunks:
        if chunk.type == "equal":
            continue
        if chunk.type == "insert":
            for index in range(chunk.hyp_start_idx, chunk.hyp_end_idx):
                edits.append((INSERTION, chunk.ref_start_idx, index))
        elif chunk.type == "delete":
            for index in range(chunk.ref_start_idx, chunk.ref_end_idx):
                edits.append((DELETION, index, chunk.hyp_start_idx))
        else:
            for index in range(chunk.ref_start_idx, chunk.ref_end_idx):
                edits.append((SUBSTITUTION, index, index - chunk.ref_start_idx + chunk.hyp_start_idx))
    return edits


def sum_errors(alignments: Sequence[Alignment]) -> ErrorCounts:
    error_types = [edit[0] for alignment in alignments for edit in alignment.edits]
    return ErrorCounts(
        utterances=len(alignments),
        reference_tokens=sum([len(alignment.reference) for alignment in alignments]),
        substitutions=error_types.count(SUBSTITUTION),
        deletions=error_types.count(DELETION),
        insertions=error_types.count(INSERTION),
        utterances_with_errors=sum([1 for alignment in alignments if alignment.edits]),
    )


def count_confusions(alignments: Sequence[Alignment], *, limit: int) -> list[tuple[tuple[str, str, str], int]]:
    """Return the `limit` most frequent erroneous positions with their counts. Ties are in alphabetical order."""
    positions = (position for alignment in alignments if alignment.edits for position in alignment.iterate_positions())
    counts = Counter(position for position in positions if position[2])
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:limit]
