"""Word error counts."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack.scoring.alignment import Tokens, align_with_equal_costs, sum_errors

ERROR_TYPES = ["substitutions", "deletions", "insertions"]


def count_errors(references: Sequence[Sequence[str]], hypotheses: Sequence[Sequence[str]]) -> Array:
    """Return (utterances, 3) counts of ERROR_TYPES. Compute a rate from pooled counts, never as a mean of rates."""
    pairs = zip(map(tuple, references), map(tuple, hypotheses), strict=True)
    counts = [(0, 0, 0) if pair[0] == pair[1] else _count_pair_errors(*pair) for pair in pairs]
    return np.array(counts, np.int64).reshape(-1, len(ERROR_TYPES))


@lru_cache(1 << 15)  # Tuning scores the same hypothesis under many decoder weights.
def _count_pair_errors(reference: Tokens, hypothesis: Tokens) -> tuple[int, int, int]:
    counts = sum_errors(align_with_equal_costs([reference], [hypothesis]))
    return counts.substitutions, counts.deletions, counts.insertions
