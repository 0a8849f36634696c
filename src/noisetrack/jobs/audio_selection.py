"""Choose the limited audio on which input weights are tuned and enhancers are scored."""

import math
from collections.abc import Sequence

from noisetrack._common.seeding import create_rng

TUNING_SECONDS = (60, 180)
"""The least and the most dev audio that is decoded for each input weight, in one noise."""


def select_utterances(seconds: Sequence[float], candidates: Sequence[int], *, max_seconds: float) -> list[int]:
    """Return a fixed random choice of the indices `candidates` within `max_seconds`, or else the shortest alone."""
    selected = []
    remaining_seconds = max_seconds
    for index in create_rng(0, "audio selection").permutation(candidates).tolist():
        if seconds[index] <= remaining_seconds:
            selected.append(index)
            remaining_seconds -= seconds[index]
    return selected or sorted(candidates, key=seconds.__getitem__)[:1]


def select_tuning_utterances(seconds: Sequence[float], condition_count: int) -> list[list[int]]:
    """Return each condition's indices: at least one, even if long recordings then exceed TUNING_SECONDS.

    An utterance is in one condition, or in several if dev is very short.
    """
    min_seconds, max_seconds = TUNING_SECONDS
    indices = select_utterances(seconds, range(len(seconds)), max_seconds=max_seconds)
    unused_indices = sorted(set(range(len(seconds))) - set(indices), key=seconds.__getitem__)
    indices += unused_indices[: max(condition_count - len(indices), 0)]
    selected_seconds = sum(seconds[index] for index in indices)
    min_repeat_count = math.ceil(condition_count / len(indices))
    repeat_count = min(max(round(min_seconds / selected_seconds), min_repeat_count), condition_count)
    groups: list[list[int]] = [[] for _ in range(condition_count)]
    for position, index in enumerate(index for index in indices for _ in range(repeat_count)):
        groups[position % condition_count].append(index)
    return groups
