"""Encoding blocks of samples into packets for a PyAV container."""

import io
import tempfile
from collections.abc import Iterator
from fractions import Fraction
from typing import IO, Any, NamedTuple

import av
import numpy as np
import soundfile

from noisetrack._common.arrays import Array

_VORBIS_CHANNEL_ORDERS = {
    3: [0, 2, 1],
    5: [0, 2, 1, 3, 4],
    6: [0, 2, 1, 4, 5, 3],
    7: [0, 2, 1, 5, 6, 4, 3],
    8: [0, 2, 1, 6, 7, 4, 5, 3],
}
"""By channel count: the WAV channel at each Vorbis position. libsndfile does not reorder them."""
_MAX_OPUS_BIT_RATE_PER_CHANNEL = 256_000


class EncoderSettings(NamedTuple):
    encoder: str
    """FFmpeg's name for it."""
    rate: int
    layout: str
    bit_rate: int
    """In bits per second. Lossless encoders ignore it."""
    is_16_bit: bool

    @property
    def channel_count(self) -> int:
        return av.AudioLayout(self.layout).nb_channels


def encode_packets(
    output: Any, blocks: Iterator[Array], settings: EncoderSettings, *, start_time: float
) -> Iterator[Any]:
    """Add an audio stream to the container `output`, and yield its packets from float32 (samples, channels) blocks.

    `start_time` is in seconds, and applies to the encoders that accompany video.
    """
    # PyAV is built without libvorbis, and its LAME encoder delays the audio and can fail when it is flushed.
    if settings.encoder in ("vorbis", "libmp3lame"):
        return _encode_with_libsndfile(output, blocks, settings)
    return _encode_with_ffmpeg(output, blocks, settings, start_time)


def _encode_with_ffmpeg(
    output: Any, blocks: Iterator[Array], settings: EncoderSettings, start_time: float
) -> Iterator[Any]:
    is_lossy = settings.encoder in ("aac", "libopus")
    # The lossy encoders support the surround pair under one name only.
    layout = settings.layout.removesuffix("(side)") if is_lossy else settings.layout
    stream = output.add_stream(settings.encoder, rate=settings.rate, layout=layout)
    if settings.encoder == "libopus":
        stream.cctx.bit_rate = min(settings.bit_rate, _MAX_OPUS_BIT_RATE_PER_CHANNEL * settings.channel_count)
    elif is_lossy:
        stream.cctx.bit_rate = settings.bit_rate
    else:
        formats = stream.cctx.codec.audio_formats
        bits = 16 if settings.is_16_bit else 32
        stream.cctx.format = next((candidate for candidate in formats if candidate.bits == bits), formats[0])

    position = round(start_time * settings.rate)
    for block in blocks:
        frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), format="flt", layout=layout)
        frame.sample_rate = settings.rate
        frame.time_base = Fraction(1, settings.rate)
        frame.pts = position
        position += len(block)
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _encode_with_libsndfile(output: Any, blocks: Iterator[Array], settings: EncoderSettings) -> Iterator[Any]:
    is_vorbis = settings.encoder == "vorbis"
    channel_order = _VORBIS_CHANNEL_ORDERS.get(settings.channel_count, slice(None))
    with tempfile.TemporaryFile() as file:
        with (
            _open_vorbis(file, settings, _find_vorbis_level(settings))
            if is_vorbis
            else _open_mp3(file, settings) as encoder
        ):
            for block in blocks:
                encoder.write(block[:, channel_order])
        file.seek(0)
        with av.open(file, "r", format="ogg" if is_vorbis else "mp3") as encoded:
            stream = output.add_stream_from_template(encoded.streams.audio[0])
            for packet in encoded.demux():
                if not packet.size:
                    continue
                if is_vorbis:  # Ogg marks the padding by the last packet's end time.
                    packet.duration = min(packet.duration or 0, encoder.frames - (packet.pts or 0))
                packet.stream = stream
                yield packet


def _open_mp3(file: IO[bytes], settings: EncoderSettings) -> soundfile.SoundFile:
    if settings.channel_count > 2:
        raise ValueError("MP3 holds at most 2 channels")
    # libsndfile maps its compression level linearly onto the bit rates of the MPEG version, in kb/s.
    lowest, highest = (32, 320) if settings.rate >= 32_000 else (8, 160) if settings.rate >= 16_000 else (8, 64)
    level = float(np.clip((highest - settings.bit_rate / 1000) / (highest - lowest), 0, 0.99))
    return soundfile.SoundFile(
        file, "w", settings.rate, settings.channel_count, format="MP3", compression_level=level, bitrate_mode="CONSTANT"
    )


def _open_vorbis(file: IO[bytes], settings: EncoderSettings, level: float) -> soundfile.SoundFile:
    return soundfile.SoundFile(file, "w", settings.rate, settings.channel_count, format="OGG", compression_level=level)


def _find_vorbis_level(settings: EncoderSettings) -> float:
    """Return the highest compression level whose nominal bit rate reaches that of `settings`."""
    for level in np.linspace(1, 0.1, 10):
        header = io.BytesIO()
        with _open_vorbis(header, settings, level) as encoder:
            encoder.write(np.zeros((1, settings.channel_count)))
        nominal_bit_rate = int.from_bytes(header.getvalue()[48:52], "little", signed=True)
        if nominal_bit_rate >= 0.99 * settings.bit_rate:
            return level
    return 0.0
