"""Divide audio that is longer than a model's input."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Waveform

_PAUSE_SECONDS = 0.2
_MIN_LAST_WINDOW_SECONDS = 5


class Chunk(NamedTuple):
    """Sample indices. The outputs from `keep_start` to `keep_stop` are used, and the rest is their context."""

    start: int
    keep_start: int
    keep_stop: int
    stop: int


def split_at_pauses(samples: Waveform, rate: int, *, max_length: int) -> Iterator[Waveform]:
    """Yield consecutive windows of at most `max_length` samples, which together are all of `samples`.

    Each ends at the lowest energy in the second half of its range. The last one is not shorter than 5 s, because
    Whisper invents words for a fragment.
    """
    pause_length = round(_PAUSE_SECONDS * rate)
    while len(samples) > max_length:
        search_start = max_length // 2
        search_stop = min(max_length, len(samples) - _MIN_LAST_WINDOW_SECONDS * rate)
        cumulative_energies = np.cumsum(np.square(samples[search_start:search_stop], dtype=np.float64))
        energies = cumulative_energies[pause_length:] - cumulative_energies[:-pause_length]
        cut_index = search_start + int(energies.argmin()) + pause_length // 2
        yield samples[:cut_index]
        samples = samples[cut_index:]
    yield samples


def plan_chunks(sample_count: int, *, max_length: int, context_length: int) -> Iterator[Chunk]:
    """Yield overlapping chunks of at most `max_length` samples, whose kept parts tile the audio."""
    keep_start = 0
    while keep_start < sample_count:
        start = max(0, keep_start - context_length)
        stop = min(sample_count, start + max_length)
        keep_stop = stop if stop == sample_count else stop - context_length
        yield Chunk(start, keep_start, keep_stop, stop)
        keep_start = keep_stop
