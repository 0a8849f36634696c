"""Build a noise from a directory of clips, so that its training, dev and test parts never share a recording."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, cycle, zip_longest
from pathlib import Path

import numpy as np

from noisetrack._common.arrays import Waveform
from noisetrack._common.digests import digest_file, digest_values
from noisetrack.conditions.filtering import Band, apply_band_pass
from noisetrack.conditions.gain import scale_to_rms_level
from noisetrack.conditions.level import compute_rms_level, db_to_amplitude
from noisetrack.data.audio import list_audio_files, probe_duration, read_audio
from noisetrack.data.noise_files import MIN_TEST_SECONDS
from noisetrack.data.noise_parts import SILENT_DBOV, NoiseParts
from noisetrack.errors import InputError

type Recording = list[Path]
"""The clips that were cut from one recording."""

MAX_TEST_SECONDS = 600
CLIP_LEVEL_DBOV = -30
_MIN_SECONDS = {"test": MIN_TEST_SECONDS, "train": 2, "dev": 1}
_PART_CYCLE = ("test", "train", "dev", "test", "train")
_MIN_RECORDING_SECONDS = 2
"""The lowest limit on what one recording contributes to a part."""
_PADDING_DB = -80
"""Relative to a clip's peak. Lossy codecs do not decode digital silence to exact zeros."""
_FADE_SECONDS = 0.01

_FREESOUND_NAMES = (
    re.compile(r"\d-(?P<recording>\d+)-[A-Z](-(?P<label>\d+))?"),  # ESC-10 and ESC-50
    re.compile(r"(?P<recording>\d+)-(?P<label>\d)-\d+-\d+"),  # UrbanSound8K
)
_MICROPHONE_NAME = re.compile(r"ch\d\d")  # DEMAND


def _identify_clip(relative_path: Path) -> tuple[str, str]:
    """Return a clip's class and recording. In FSD50K, MUSAN and unknown collections, a file is a recording."""
    directory = relative_path.parent
    for pattern in _FREESOUND_NAMES:
        if match := pattern.fullmatch(relative_path.stem):
            return match["label"] or directory.as_posix(), f"freesound:{match['recording']}"
    if _MICROPHONE_NAME.fullmatch(relative_path.stem):
        return directory.parent.as_posix(), f"array:{directory.name}"
    return directory.as_posix(), f"file:{relative_path.with_suffix('').as_posix()}"


def split_recordings(directory: Path) -> dict[str, list[Recording]]:
    """Return the recordings of "train", "dev" and "test", in the ratio 2:1:2 within each class. No audio is read.

    The split depends only on the relative paths. A class is a subdirectory, unless the file names encode one.
    The classes alternate within each list, so that any prefix covers them evenly.
    """
    recordings: dict[str, Recording] = {}
    classes: dict[str, list[str]] = {}
    for path in list_audio_files(directory):
        label, recording_id = _identify_clip(path.relative_to(directory))
        if recording_id not in recordings:
            classes.setdefault(label, []).append(recording_id)
        recordings.setdefault(recording_id, []).append(path)
    part_classes: dict[str, dict[str, list[Recording]]] = {part: {} for part in _MIN_SECONDS}
    parts = cycle(_PART_CYCLE)
    for label, recording_ids in classes.items():
        for recording_id in sorted(recording_ids, key=digest_values):
            part_classes[next(parts)].setdefault(label, []).append(recordings[recording_id])
    return {part: list(filter(None, chain(*zip_longest(*groups.values())))) for part, groups in part_classes.items()}


def read_noise_clips(directory: Path, *, rate: int, band: Band, train_seconds: float, name: str) -> NoiseParts:
    """Return the clips under `directory` as one noise at `rate` Hz, band-passed to `band`. No seed is involved.

    Each clip is trimmed of digital silence, scaled to CLIP_LEVEL_DBOV and cross-faded with the next. `train` lasts
    at most `train_seconds`, and its last third, which dev mixes, has recordings of its own. `test` lasts at most
    MAX_TEST_SECONDS. Only the audio that is used is decoded, and identical files count once.

    Raises InputError, which names `noises.NAME`, if a part would be too short or a clip is unreadable.
    """
    if not directory.is_dir():
        raise InputError(f"noises.{name}: clip_directory {directory} is not a directory. Correct the path.")
    part_recordings = split_recordings(directory)
    dev_length = round(train_seconds * rate / 3)
    max_lengths = {"test": MAX_TEST_SECONDS * rate, "train": 2 * dev_length, "dev": dev_length}
    fade_length = round(_FADE_SECONDS * rate)
    used_digests: set[str] = set()
    samples = {}
    for part, recordings in part_recordings.items():
        clips = _read_part_clips(recordings, used_digests, rate=rate, band=band, max_length=max_lengths[part])
        samples[part] = _join_clips(clips, max_length=max_lengths[part], fade_length=fade_length)
        if len(samples[part]) < _MIN_SECONDS[part] * rate:
            recording_count = sum(map(len, part_recordings.values()))
            raise InputError(
                f"noises.{name}: {directory} has too few recordings: the {part} part gets {len(recordings)} of "
                f"{recording_count}, with {len(samples[part]) / rate:.1f} s of sound, and requires "
                f"{_MIN_SECONDS[part]} s. Train, dev and test each need recordings of their own. Add recordings, or "
                "list the audio under 'files', which splits it by time."
            )
    # NoiseParts cuts `train` at two thirds, which must be where dev's recordings start.
    dev_length = min(len(samples["dev"]), len(samples["train"]) // 2)
    train = [
        _fade_out(samples["train"][: 2 * dev_length], fade_length),
        _fade_out(samples["dev"][:dev_length], fade_length),
    ]
    return NoiseParts(np.concatenate(train), _fade_out(samples["test"], fade_length))


def _read_part_clips(
    recordings: Sequence[Recording], used_digests: set[str], *, rate: int, band: Band, max_length: int
) -> Iterator[Waveform]:
    """Yield the prepared clips of one part, with a limit for each recording so that a long one cannot fill it."""
    for index, recording in enumerate(recordings):
        remaining_length = max(-(-max_length // (len(recordings) - index)), _MIN_RECORDING_SECONDS * rate)
        for excerpt in _read_excerpts(recording, used_digests, rate=rate, seconds=remaining_length / rate):
            clip = apply_band_pass(excerpt[:remaining_length], rate, band)
            if compute_rms_level(clip) < SILENT_DBOV:
                continue
            yield scale_to_rms_level(clip, CLIP_LEVEL_DBOV)
            max_length -= len(clip) - round(_FADE_SECONDS * rate)
            remaining_length -= len(clip)
            if remaining_length < 2 * _FADE_SECONDS * rate:
                break


def _read_excerpts(recording: Recording, used_digests: set[str], *, rate: int, seconds: float) -> Iterator[Waveform]:
    """Yield the trimmed excerpts, of at most `seconds`, of the files not yet in `used_digests`, and add those."""
    for path in recording:
        duration = probe_duration(path)
        digest = digest_file(path)
        if digest in used_digests:
            continue
        used_digests.add(digest)
        for start in np.arange(0, duration, seconds):
            excerpt = _trim_padding(read_audio(path, rate, span=(start, start + seconds)))
            if len(excerpt) >= 2 * _FADE_SECONDS * rate:
                yield excerpt


def _trim_padding(samples: Waveform) -> Waveform:
    magnitudes = np.abs(samples)
    indices = np.flatnonzero(magnitudes > db_to_amplitude(_PADDING_DB) * magnitudes.max(initial=0))
    return samples[indices[0] : indices[-1] + 1] if len(indices) else samples[:0]


def _fade_out(samples: Waveform, fade_length: int) -> Waveform:
    """Fade the end of `samples` in place, by a quarter cosine: overlapping fades then keep the power constant."""
    samples[-fade_length:] *= np.cos(np.linspace(0, np.pi / 2, fade_length))
    return samples


def _join_clips(clips: Iterator[Waveform], *, max_length: int, fade_length: int) -> Waveform:
    """Cross-fade `clips`, and consume only as many as fill `max_length` samples."""
    joined = np.zeros(max_length, np.float32)
    length = 0
    for clip in clips:
        _fade_out(clip, fade_length)
        _fade_out(clip[::-1], fade_length)
        start = max(length - fade_length, 0)
        length = min(start + len(clip), max_length)
        joined[start:length] += clip[: length - start]
        if length == max_length:
            break
    return joined[:length]
