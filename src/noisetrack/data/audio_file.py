"""An audio file as blocks of samples, with sample-exact random access."""

import mmap
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import soundfile

from noisetrack._common.arrays import Array
from noisetrack.data.audio_containers import ByteRange, find_streams
from noisetrack.data.audio_decoding import (
    create_truncation_error,
    decode_stream,
    open_container,
    read_verified_duration,
)
from noisetrack.errors import InputError

MAX_FILE_HOURS = 10
BLOCK_SIZE = 1 << 18
"""In samples per channel."""
_SEEKABLE_SUBTYPES = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
_UNKNOWN_LENGTH = 2**63 - 1
_MAX_CACHED_BYTES = 4 << 30
_MAX_CACHED_FILES = 128

type FileVersion = tuple[int, ...]
"""The status fields that change with a file's content. They are part of each cache key."""

_decoded_files: dict[AudioFile, Array] = {}
"""The samples of compressed files whose spans were read, least recently used first."""


class AudioFile:
    """A file that FFmpeg decodes. Channels are in the order of WAV files."""

    def __init__(self, path: Path, streams: list[ByteRange], *, rate: int, channel_count: int) -> None:
        self.path = path
        self.streams = streams
        self.rate = rate
        self.channel_count = channel_count

    @cached_property
    def duration(self) -> float:
        """In seconds. The file is decoded unless its header can be verified."""
        duration = read_verified_duration(self.path, self.streams[0]) if len(self.streams) == 1 else None
        if duration is None:
            return sum(map(len, self._decode())) / self.rate
        self._check_length(round(duration * self.rate))
        return duration

    def read_blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Array]:
        """Yield the samples from index `start` up to `stop` as float32 (samples, channels) blocks."""
        if start:
            samples = self._decode_to_cache()[start:stop]
            yield from (np.array(samples[index : index + BLOCK_SIZE]) for index in range(0, len(samples), BLOCK_SIZE))
            return
        for block in self._decode():
            if stop is not None and start + len(block) >= stop:
                yield block[: stop - start]
                return
            start += len(block)
            yield block

    def _decode(self) -> Iterator[Array]:
        sample_count = 0
        for stream in self.streams:
            for block in decode_stream(self.path, stream, rate=self.rate, channel_count=self.channel_count):
                sample_count += len(block)
                if len(block):
                    self._check_length(sample_count)
                    yield self._check_finite(block)
        self._check_length(sample_count)

    def _decode_to_cache(self) -> Array:
        """Return all samples, mapped from an unnamed temporary file.

        A decoder's state depends on earlier packets, so seeking is inexact. The file is decoded once instead.
        """
        samples = _decoded_files.pop(self, None)
        if samples is None:
            samples = spool_blocks(self._decode(), self.channel_count)
        while _decoded_files and (
            len(_decoded_files) >= _MAX_CACHED_FILES
            or sum(cached.nbytes for cached in _decoded_files.values()) > _MAX_CACHED_BYTES
        ):
            del _decoded_files[next(iter(_decoded_files))]
        _decoded_files[self] = samples
        return samples

    def _check_length(self, sample_count: int) -> None:
        if not sample_count:
            raise InputError(f"{self.path} holds no audio. Replace it or leave it out.")
        if sample_count > MAX_FILE_HOURS * 3600 * self.rate:
            raise InputError(f"{self.path} is damaged, or longer than the limit of {MAX_FILE_HOURS} hours. Split it.")

    def _check_finite(self, block: Array) -> Array:
        if not np.isfinite(block).all():
            raise InputError(f"{self.path} has NaN or infinite samples. Export it again.")
        return block


class SeekableAudioFile(AudioFile):
    """PCM or FLAC of known length. libsndfile seeks in it exactly, and opens it faster than FFmpeg."""

    def __init__(self, path: Path, streams: list[ByteRange], file: soundfile.SoundFile) -> None:
        """`file` is closed when this object is released."""
        super().__init__(path, streams, rate=file.samplerate, channel_count=file.channels)
        self._file = file
        self._check_length(file.frames)

    @cached_property
    def duration(self) -> float:
        if self._file.format == "FLAC":  # It declares no size in bytes, but lacks its last sample if truncated.
            next(self.read_blocks(self._file.frames - 1))
        return self._file.frames / self.rate

    def read_blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Array]:
        stop = self._file.frames if stop is None else min(stop, self._file.frames)
        for index in range(start, stop, BLOCK_SIZE):
            size = min(BLOCK_SIZE, stop - index)
            try:
                self._file.seek(index)
                block = self._file.read(size, dtype="float32", always_2d=True)
            except soundfile.SoundFileError:
                raise create_truncation_error(self.path) from None
            if len(block) < size:
                raise create_truncation_error(self.path)
            yield self._check_finite(block)


class TelephoneAdpcmFile(AudioFile):
    """G.721, G.723 or NMS ADPCM. FFmpeg lacks the last, and reads G.721 in WAV with its nibbles swapped."""

    def _decode(self) -> Iterator[Array]:
        with _open_sound_file(self.path) as file:
            self._check_length(file.frames)
            while len(block := file.read(BLOCK_SIZE, dtype="float32", always_2d=True)):
                yield block

    @cached_property
    def duration(self) -> float:
        return sum(map(len, self._decode())) / self.rate


def _open_sound_file(path: Path) -> soundfile.SoundFile:
    # With a descriptor, libsndfile goes by the content alone, and never by the suffix.
    return soundfile.SoundFile(os.open(path, os.O_RDONLY))


def spool_blocks(blocks: Iterator[Array], channel_count: int) -> Array:
    """Return float32 blocks as one (samples, channels) array, which is mapped from an unnamed temporary file."""
    with tempfile.TemporaryFile() as file:
        for block in blocks:
            file.write(block.tobytes())
        file.flush()
        return np.memmap(file, np.float32, mode="r").reshape(-1, channel_count)


def inspect_audio(path: Path) -> AudioFile:
    """Read the headers of `path`. Raise `InputError` if it is missing, unreadable, truncated or empty."""
    try:
        status = path.stat()
    except PermissionError:
        raise InputError(f"{path} cannot be read: permission denied. Change its directory's permissions.") from None
    except OSError, ValueError:
        raise InputError(f"{path} does not exist. Correct the path.") from None
    if stat.S_ISDIR(status.st_mode):
        raise InputError(f"{path} is a directory. Name an audio file in it.")
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is a pipe or a device. Save its audio to a file first.")
    if not status.st_size:
        raise InputError(f"{path} is empty, so it holds no audio. Replace it or leave it out.")
    version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    try:
        streams = _find_complete_streams(path, version)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if len(streams) == 1 and streams[0].is_seekable:
        with suppress(soundfile.SoundFileError):  # An encoding that only FFmpeg supports, such as shorten.
            file = _open_sound_file(path)
            if file.subtype.startswith(_SEEKABLE_SUBTYPES) and file.frames != _UNKNOWN_LENGTH:
                return SeekableAudioFile(path, streams, file)
            if file.subtype.startswith(("G72", "NMS")):
                return _create_adpcm_file(path, version, rate=file.samplerate, channel_count=file.channels)
    return _inspect_with_ffmpeg(path, version)


@lru_cache(maxsize=1024)
def _find_complete_streams(path: Path, _version: FileVersion) -> list[ByteRange]:
    with path.open("rb", buffering=0) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        streams = find_streams(data)
    if any(stream.is_truncated for stream in streams):
        raise create_truncation_error(path)
    return streams


@lru_cache(maxsize=1024)
def _create_adpcm_file(path: Path, version: FileVersion, *, rate: int, channel_count: int) -> AudioFile:
    return TelephoneAdpcmFile(path, _find_complete_streams(path, version), rate=rate, channel_count=channel_count)


@lru_cache(maxsize=1024)
def _inspect_with_ffmpeg(path: Path, version: FileVersion) -> AudioFile:
    streams = _find_complete_streams(path, version)
    rate = channel_count = 0
    for stream in streams:
        with open_container(path, stream) as container:
            decoder = container.streams.audio[0].cctx
            rate = max(rate, decoder.rate)
            channel_count = max(channel_count, decoder.channels)
    return AudioFile(path, streams, rate=rate, channel_count=channel_count)
