"""Find speech that is in two parts of a corpus."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from noisetrack._common.arrays import Array, Waveform
from noisetrack.data.audio import read_audio
from noisetrack.data.fingerprints import ANALYSIS_RATE, FingerprintIndex, compute_fingerprint, resample_for_analysis
from noisetrack.data.leaks import align_overlap, is_copy
from noisetrack.data.manifest_entry import ManifestEntry

_MIN_SHARED_SECONDS = 0.25
"""A shorter overlap, such as the padding of adjacent segments, is no leak unless it is half of an utterance."""
_BLOCK_SECONDS = 0.5
_MIN_RELATIVE_POWER = 0.03
"""Blocks 15 dB under an utterance's loudest are pauses, in which a shared background is no leak of speech."""


@dataclass(frozen=True)
class _Clip:
    part: str
    entry: ManifestEntry
    seconds: float


@dataclass
class SpeechLeakDetector:
    """Compares each utterance with those of the earlier parts. Only fingerprints are kept in memory."""

    rate: int
    part_count: int
    _parts: list[str] = field(default_factory=list)
    _clips: list[_Clip] = field(default_factory=list)
    _fingerprints: list[Array] = field(default_factory=list)
    _index: FingerprintIndex | None = None
    _clips_by_digest: dict[bytes, _Clip] = field(default_factory=dict)
    _clips_by_second: defaultdict[tuple[Path, int], list[_Clip]] = field(default_factory=lambda: defaultdict(list))

    def start_part(self, part: str) -> None:
        self._parts.append(part)
        self._index = FingerprintIndex(self._fingerprints) if self._fingerprints else None

    def check_utterance(self, entry: ManifestEntry, samples: Waveform) -> str | None:
        """Add an utterance to the current part, and return a message if an earlier part has its speech."""
        if self.part_count == 1:
            return None
        clip = _Clip(self._parts[-1], entry, len(samples) / self.rate)
        analysis_samples = resample_for_analysis(samples, self.rate)
        identical_clip = self._clips_by_digest.setdefault(hashlib.sha256(samples.tobytes()).digest(), clip)
        source = self._find_overlapping_span(clip)
        if identical_clip.part != clip.part:
            source = identical_clip
        source = source or self._find_copy(analysis_samples)
        if len(self._parts) < self.part_count:
            self._clips.append(clip)
            self._fingerprints.append(compute_fingerprint(analysis_samples))
        if source is None:
            return None
        remedy = "Remove one" + (", or list a dev part with other audio" if "dev" in (clip.part, source.part) else "")
        return (
            f"{entry.origin}: {entry.path} is in {clip.part}, and the same audio is in {source.part} too, as "
            f"{source.entry.path} on {source.entry.origin}. {remedy}."
        )

    def _find_overlapping_span(self, clip: _Clip) -> _Clip | None:
        """Register the clip's span, and return a clip of another part that overlaps it in the same file and channel."""
        path = clip.entry.path.resolve()
        start = clip.entry.span[0]
        end = start + clip.seconds
        overlapping_clip = None
        for second in range(int(start), int(end) + 1):
            for other in self._clips_by_second[path, second]:
                channels = {clip.entry.channel, other.entry.channel}
                other_start = other.entry.span[0]
                overlap = min(end, other_start + other.seconds) - max(start, other_start)
                is_leak = overlap > _compute_min_shared_seconds(clip.seconds, other.seconds)
                if is_leak and other.part != clip.part and (len(channels) == 1 or None in channels):
                    overlapping_clip = other
            self._clips_by_second[path, second].append(clip)
        return overlapping_clip

    def _find_copy(self, samples: Waveform) -> _Clip | None:
        for match in self._index.find_matches(samples) if self._index else ():
            clip = self._clips[match.clip_index]
            reference = read_audio(clip.entry.path, ANALYSIS_RATE, span=clip.entry.span, channel=clip.entry.channel)
            if _has_shared_speech(samples, reference, match.lag):
                return clip
        return None


def _compute_min_shared_seconds(first_seconds: float, second_seconds: float) -> float:
    return min(_MIN_SHARED_SECONDS, first_seconds / 2, second_seconds / 2)


def _split_blocks(samples: Waveform) -> list[Waveform]:
    return np.array_split(samples, max(1, int(len(samples) / ANALYSIS_RATE / _BLOCK_SECONDS)))


def _has_shared_speech(samples: Waveform, reference: Waveform, lag: int) -> bool:
    overlap, reference_overlap = align_overlap(samples, reference, lag)
    min_shared_seconds = _compute_min_shared_seconds(len(samples) / ANALYSIS_RATE, len(reference) / ANALYSIS_RATE)
    if len(overlap) / ANALYSIS_RATE <= min_shared_seconds:
        return False
    min_power = _MIN_RELATIVE_POWER * max(block.var() for block in _split_blocks(samples))
    block_pairs = zip(_split_blocks(overlap), _split_blocks(reference_overlap), strict=True)
    return any(block.var() >= min_power and is_copy(block, reference_block) for block, reference_block in block_pairs)
