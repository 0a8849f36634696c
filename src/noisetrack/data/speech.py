"""Utterances, and the stored form of one part of a corpus."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from noisetrack._common.arrays import Waveform
from noisetrack._common.storage import ArrayArchive, save_arrays
from noisetrack.conditions.level import compute_active_level
from noisetrack.data.language import Language

Part = Literal["train", "dev", "test"]

_MAX_BATCH_UTTERANCES = 100
_MAX_BATCH_SECONDS = 600


@dataclass(frozen=True)
class Utterance:
    """A recording with its transcript."""

    id: str
    speaker: str
    words: tuple[str, ...]
    samples: Waveform
    text: str | None = None
    """The transcript as the corpus gives it, if that differs from `words`."""


def save_speech(path: Path, utterances: Iterable[Utterance], rate: int, language: Language | None = None) -> None:
    """Store utterances at `rate` Hz, with one in memory at a time."""

    def generate_arrays() -> Iterator[tuple[str, Any]]:
        yield "language", (language or Language()).to_json()
        columns: dict[str, list[Any]] = {name: [] for name in ("ids", "speakers", "texts", "raw_texts", "lengths")}
        levels = []
        for index, utterance in enumerate(utterances):
            yield f"samples_{index}", utterance.samples
            words = " ".join(utterance.words)
            columns["ids"].append(utterance.id)
            columns["speakers"].append(utterance.speaker)
            columns["texts"].append(words)
            columns["raw_texts"].append(words if utterance.text is None else " ".join(utterance.text.split()))
            columns["lengths"].append(len(utterance.samples))
            levels.append(compute_active_level(utterance.samples, rate) if utterance.words else math.nan)
        yield from columns.items()
        # A clip with no speech has no level of its own, so its noise is scaled to the corpus's speech level.
        has_level = np.isfinite(levels)
        yield "levels", np.where(has_level, levels, np.median(np.compress(has_level, levels)) if any(has_level) else 0)

    save_arrays(path, generate_arrays())


class SpeechSet:
    """A stored part of a corpus. Audio is read one utterance at a time."""

    def __init__(self, path: Path, *, excluded_speakers: Collection[str] = ()) -> None:
        self._archive = ArrayArchive(path)
        self._rows = np.flatnonzero(
            [speaker not in excluded_speakers for speaker in self._archive["speakers"].tolist()]
        )
        self.ids: list[str] = self._read_column("ids")
        self.speakers: list[str] = self._read_column("speakers")
        self.transcripts = [tuple(text.split()) for text in self._read_column("texts")]
        """The words that recognizers are trained and tuned on."""
        self.texts: list[str] = self._read_column("raw_texts" if "raw_texts" in self._archive else "texts")
        """The references before normalization. Format version 1 did not keep them."""
        self.lengths: list[int] = self._read_column("lengths")
        self.levels: list[float] = self._read_column("levels")
        """Active speech levels, in dBov."""

    def _read_column(self, name: str) -> list[Any]:
        return self._archive[name][self._rows].tolist()

    @property
    def language(self) -> Language:
        return Language.from_json(str(self._archive["language"]))

    def __len__(self) -> int:
        return len(self.ids)

    def read_samples(self, index: int) -> Waveform:
        return self._archive[f"samples_{self._rows[index]}"]

    def split_by_speaker(self, rate: int) -> Iterator[Sequence[int]]:
        """Yield the indices of each batch that a recognizer receives: see `split_into_batches`."""
        for indices in group_by_speaker(self.speakers).values():
            yield from split_into_batches(indices, seconds=sum(self.lengths[index] for index in indices) / rate)


def group_by_speaker(speakers: Sequence[str]) -> dict[str, list[int]]:
    """Return each speaker's indices, in order."""
    groups: dict[str, list[int]] = {}
    for index, speaker in enumerate(speakers):
        groups.setdefault(speaker, []).append(index)
    return groups


def split_into_batches(indices: Sequence[int], *, seconds: float) -> Iterator[Sequence[int]]:
    """Split one speaker's utterances, of `seconds` in total, into equal batches that fit in memory."""
    required_count = math.ceil(max(len(indices) / _MAX_BATCH_UTTERANCES, seconds / _MAX_BATCH_SECONDS))
    batch_count = min(len(indices), required_count)
    for batch in range(batch_count):
        yield indices[batch * len(indices) // batch_count : (batch + 1) * len(indices) // batch_count]
