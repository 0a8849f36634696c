"""Audio files as mono waveforms."""

from pathlib import Path

import numpy as np

from noisetrack._common.arrays import Array, Waveform, to_float32
from noisetrack.data.audio_decoding import resample_blocks
from noisetrack.data.audio_file import inspect_audio
from noisetrack.errors import InputError

AUDIO_SUFFIXES = frozenset(
    ".3gp .aac .ac3 .aif .aifc .aiff .amr .ape .au .avi .bwf .caf .eac3 .flac .g722 .gsm .m4a .m4b .mka .mkv .mov "  # noqa: SIM905
    ".mp2 .mp3 .mp4 .mpeg .mpg .nist .oga .ogg .ogv .opus .rf64 .shn .snd .sph .spx .voc .w64 .wav .wave .weba "
    ".webm .wma .wmv .wv .wv1 .wv2".split()
)
"""The lowercase suffixes that mark a file in a directory as audio. A file given by name may have any suffix."""


def list_audio_files(directory: Path) -> list[Path]:
    """Return the sorted audio files under `directory`, recursively and through links, without hidden ones."""
    paths = []
    visited_directories = set()
    for parent, directory_names, file_names in directory.walk(follow_symlinks=True):
        if parent.resolve() in visited_directories:  # A link leads back, or to a directory that is listed already.
            directory_names.clear()
            continue
        visited_directories.add(parent.resolve())
        directory_names[:] = sorted(name for name in directory_names if not name.startswith("."))
        paths += [parent / name for name in file_names if not name.startswith(".")]
    return sorted(path for path in paths if path.suffix.lower() in AUDIO_SUFFIXES)


def probe_duration(path: Path) -> float:
    """Return the file's duration in seconds. Raise `InputError` if it is missing, unreadable, truncated or empty."""
    return inspect_audio(path).duration


def read_audio(
    path: Path, rate: int, *, span: tuple[float, float | None] = (0, None), channel: int | None = None
) -> Waveform:
    """Return the file's audio as float32 (samples,) at `rate` Hz.

    `span` is the start and the end in seconds, and is clipped to the file. `channel` is 0-based; by default the
    channels are mixed by `to_mono`. Spans of compressed files are read fastest when they are grouped by file.
    """
    audio = inspect_audio(path)
    if channel is not None and not 0 <= channel < audio.channel_count:
        raise InputError(
            f"{path} has no channel {channel}: it has {audio.channel_count}, numbered from 0. Correct the channel."
        )
    start = max(round(span[0] * audio.rate), 0)
    stop = None if span[1] is None else max(round(span[1] * audio.rate), start)
    blocks = audio.read_blocks(start, stop)
    if channel is not None:
        blocks = (to_float32(block[:, [channel]]) for block in blocks)
    resampled = list(resample_blocks(blocks, audio.rate, rate))
    return to_mono(np.concatenate(resampled)) if resampled else np.zeros(0, np.float32)


def to_mono(channels: Array) -> Waveform:
    """Return the mean of (samples, channels), or the loudest channel if the mean cancels, as in anti-phase stereo."""
    sample_count, channel_count = channels.shape
    if channel_count == 1 or not sample_count:
        return to_float32(channels[:, 0])
    mean = channels @ np.full(channel_count, 1 / channel_count, np.float32)
    powers = [channel.var() for channel in channels.T]
    is_cancelled = mean.var() < 0.5 * np.mean(powers) / channel_count
    return to_float32(channels[:, np.argmax(powers)] if is_cancelled else mean)
