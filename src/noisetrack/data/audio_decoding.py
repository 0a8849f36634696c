"""Sequential decoding of any audio that FFmpeg supports, through PyAV."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import batched, groupby
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soxr
lazy import av

from noisetrack._common.arrays import Array, to_float32
from noisetrack.data.audio_containers import ByteRange
from noisetrack.errors import InputError

_FORMATS_WITH_SAMPLE_COUNT = {"ape", "flac", "mov", "mp3", "nistsphere", "tta", "wv"}
_DURATION_TOLERANCE_SECONDS = 0.05
_FRAMES_PER_BLOCK = 64


class FileSlice(io.RawIOBase):
    """A byte range of an open file, presented as a whole file."""

    def __init__(self, file: BinaryIO, byte_range: ByteRange) -> None:
        self.name = f"audio{Path(file.name).suffix}"  # FFmpeg identifies headerless formats by the suffix.
        self._file = file
        self._range = byte_range
        file.seek(byte_range.start)

    def read(self, size: int = -1) -> bytes:
        remaining = max(self._range.stop - self._file.tell(), 0)
        return self._file.read(remaining if size < 0 else min(size, remaining))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = (self._range.start, self._file.tell(), self._range.stop)[whence]
        return self._file.seek(max(origin + offset, self._range.start)) - self._range.start


def create_truncation_error(path: Path) -> InputError:
    return InputError(f"{path} is truncated or damaged. Copy it again or, if it is complete, convert it to WAV.")


@contextmanager
def open_container(path: Path, byte_range: ByteRange) -> Iterator[av.container.InputContainer]:
    """Open one stream of a local file, which has audio. Errors of FFmpeg are raised as `InputError`."""
    # FFmpeg gets a file object and no protocols, so neither a name nor a playlist can make it open anything else.
    options = {"protocol_whitelist": "none"}
    if byte_range.ignore_length:
        options["ignore_length"] = "1"
    unreadable_error = InputError(f"{path} cannot be read as audio. Convert it to WAV or FLAC.")
    with path.open("rb") as file:
        try:
            container = av.open(FileSlice(file, byte_range), "r", container_options=options)
        except av.FFmpegError, OSError:
            raise unreadable_error from None
        with container:
            if not container.streams.audio:
                raise InputError(f"{path} cannot be read as audio: it has no audio track. Replace it or leave it out.")
            decoder = container.streams.audio[0].cctx
            if decoder is None or decoder.rate <= 0 or not decoder.channels:
                raise unreadable_error
            try:
                yield container
            except av.FFmpegError:
                raise create_truncation_error(path) from None


def _get_declared_duration(container: av.container.InputContainer) -> float | None:
    """Return the audio's duration in seconds if the header states it, and None if FFmpeg estimated it."""
    stream = container.streams.audio[0]
    if not stream.duration or not stream.time_base or container.duration_estimation_method == "bitrate":
        return None
    return float(stream.duration * stream.time_base)


def read_verified_duration(path: Path, byte_range: ByteRange) -> float | None:
    """Return the header's duration in seconds if the packets confirm it, or else None. Nothing is decoded."""
    with open_container(path, byte_range) as container:
        stream = container.streams.audio[0]
        duration = _get_declared_duration(container)
        if duration is None or not stream.time_base or stream.cctx.name == "opus":  # Opus counts its pre-skip.
            return None
        packet_duration = float(sum(packet.duration or 0 for packet in container.demux(stream)) * stream.time_base)
        encoder_padding = 2048 / stream.cctx.rate + _DURATION_TOLERANCE_SECONDS
        return duration if 0 <= packet_duration - duration <= encoder_padding else None


def decode_stream(path: Path, byte_range: ByteRange, *, rate: int, channel_count: int) -> Iterator[Array]:
    """Yield the first audio track as float32 (samples, `channel_count`) blocks at `rate` Hz."""
    with open_container(path, byte_range) as container:
        frames = _decode_frames(container, path)
        # The rate and the channels can change within a stream, as in concatenated MP3 files.
        for (frame_rate, _), run in groupby(frames, key=lambda frame: (frame[0], frame[1].shape[1])):
            batches = batched(run, _FRAMES_PER_BLOCK, strict=False)
            blocks = (np.concatenate([samples for _, samples in batch]) for batch in batches)
            matched = (_match_channels(normalize_samples(block), channel_count) for block in blocks)
            yield from resample_blocks(matched, frame_rate, rate)


def _decode_frames(container: av.container.InputContainer, path: Path) -> Iterator[tuple[int, Array]]:
    """Yield each frame's rate in Hz and its (samples, channels) array, in the decoder's sample type."""
    stream = container.streams.audio[0]
    format_name = container.format.name.partition(",")[0]
    declared_duration = _get_declared_duration(container)
    # FFmpeg keeps the padding of the last block of GSM and ADPCM, and of a Vorbis stream that fits in one page.
    has_untrimmed_padding = (format_name, stream.cctx.name) == ("ogg", "vorbis") or (
        format_name == "wav" and stream.cctx.name.startswith(("gsm", "adpcm", "g72"))
    )
    decoded_duration = 0.0
    frame = None
    for packet in container.demux(stream):
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError:
            # A captured stream can begin within a frame, and tags lie between the frames of MP3 and AAC files.
            is_tag = format_name in ("mp3", "aac") and any(tag in bytes(packet) for tag in (b"ID3", b"TAG"))
            if frame is None or is_tag:
                continue
            raise
        for frame in frames:
            samples = frame.to_ndarray()
            samples = samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1)
            if declared_duration and has_untrimmed_padding:
                remaining_count = round((declared_duration - decoded_duration) * frame.rate)
                if remaining_count > 0:
                    samples = samples[:remaining_count]
            decoded_duration += len(samples) / frame.rate
            yield frame.rate, samples

    if declared_duration and format_name in _FORMATS_WITH_SAMPLE_COUNT:
        if format_name == "mov" and frame is not None and frame.time:  # Its timestamps can have gaps.
            start_time = float((stream.start_time or 0) * (stream.time_base or 0))
            decoded_duration = max(decoded_duration, frame.time - start_time + (frame.samples + 2048) / frame.rate)
        if decoded_duration < declared_duration - _DURATION_TOLERANCE_SECONDS:
            raise create_truncation_error(path)


def get_integer_scale(dtype: np.dtype) -> tuple[int, int]:
    """Return the value of silence and the full-scale amplitude of an integer sample type."""
    full_scale = 1 << (8 * dtype.itemsize - 1)
    return (full_scale if dtype.kind == "u" else 0), full_scale


def normalize_samples(samples: Array) -> Array:
    """Return float32 samples. Those of an integer type are scaled so that its full scale is 1."""
    if samples.dtype.kind == "f":
        return to_float32(samples)
    zero, full_scale = get_integer_scale(samples.dtype)
    return (to_float32(samples) - np.float32(zero)) / np.float32(full_scale)


def _match_channels(block: Array, channel_count: int) -> Array:
    if block.shape[1] == channel_count:
        return block
    return np.repeat(block.mean(axis=1, keepdims=True), channel_count, axis=1)


def resample_blocks(blocks: Iterable[Array], input_rate: int, output_rate: int) -> Iterator[Array]:
    """Resample consecutive float32 (samples, channels) blocks as one signal."""
    if input_rate == output_rate:
        yield from blocks
        return
    resampler = None
    for block in blocks:
        resampler = resampler or soxr.ResampleStream(input_rate, output_rate, block.shape[1])
        yield resampler.resample_chunk(block)
    if resampler:
        yield resampler.resample_chunk(block[:0], last=True)
