"""Writing audio with the depth, bit rate, channel layout, tags and video of the file that it came from."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import soundfile

from noisetrack._common.arrays import Array, to_float32
from noisetrack._common.files import replace_atomically
from noisetrack.data.audio_decoding import open_container, resample_blocks
from noisetrack.data.audio_encoding import EncoderSettings, encode_packets
from noisetrack.data.audio_file import AudioFile
from noisetrack.data.audio_metadata import BEXT_FIELDS, TrackCopier, copy_wav_chunks
from noisetrack.errors import InputError

_FFMPEG_FORMATS = {
    ".aac": ("adts", "aac"),
    ".aif": ("aiff", "pcm_be"),
    ".aiff": ("aiff", "pcm_be"),
    ".bwf": ("wav", "pcm_le"),
    ".caf": ("caf", "pcm_le"),
    ".flac": ("flac", "flac"),
    ".m4a": ("mp4", "aac"),
    ".m4b": ("mp4", "aac"),
    ".mka": ("matroska", "flac"),
    ".mkv": ("matroska", "flac"),
    ".mov": ("mov", "aac"),
    ".mp3": ("mp3", "libmp3lame"),
    ".mp4": ("mp4", "aac"),
    ".oga": ("ogg", "vorbis"),
    ".ogg": ("ogg", "vorbis"),
    ".opus": ("opus", "libopus"),
    ".rf64": ("wav", "pcm_le"),
    ".wav": ("wav", "pcm_le"),
    ".webm": ("webm", "libopus"),
}
"""By suffix: the muxer and its default encoder."""
_SOUNDFILE_FORMATS = {f".{name.lower()}": name for name in soundfile.available_formats() if name != "RAW"} | {
    ".sph": "NIST"
}
WRITABLE_SUFFIXES = frozenset(_FFMPEG_FORMATS.keys() | _SOUNDFILE_FORMATS.keys())

_REUSABLE_ENCODERS = {
    "mp4": {"alac": "alac"},
    "matroska": {"aac": "aac", "opus": "libopus"},
    "ogg": {"flac": "flac", "opus": "libopus"},
}
"""By muxer and by the source's codec: the encoder that replaces the default."""
_SUBTYPES = {"s16": "PCM_16", "s24": "PCM_24", "s32": "PCM_32", "f32": "FLOAT", "f64": "DOUBLE"}
_CONTAINER_TAGS = ("compatible_brands", "duration", "encoder", "itunsmpb", "major_brand", "minor_version")
_DEFAULT_BIT_RATE_PER_CHANNEL = 96_000
_BLOCK_SIZE = 1 << 15


class _SourceFormat(NamedTuple):
    codec: str
    depth: str
    """A key of `_SUBTYPES`."""
    layout: str
    bit_rate: int | None
    """In bits per second, for lossy codecs."""
    tags: dict[str, str]


def write_audio(path: Path, samples: Array, *, source: AudioFile) -> list[str]:
    """Write (samples, channels) atomically, in the format of `path`'s suffix and with the properties of `source`.

    Return a notice for each change that the format forced.
    """
    suffix = path.suffix.lower()
    source_format = _read_source_format(source)
    notices = []
    peak = max(float(samples.max()), -float(samples.min()))
    holds_floats = source_format.depth.startswith("f") and suffix in (".wav", ".bwf", ".rf64", ".caf", ".w64", ".au")
    if source_format.depth.startswith("f") and not holds_floats:
        source_format = source_format._replace(depth="s24")
    gain = 1.0
    if peak > 1 and not holds_floats:
        gain = 0.99 / peak
        notices.append(f"scaled by {20 * np.log10(gain):.1f} dB, because its peak of {peak:.2f} exceeds full scale")
    blocks = (to_float32(gain * samples[index : index + _BLOCK_SIZE]) for index in range(0, len(samples), _BLOCK_SIZE))
    try:
        with replace_atomically(path) as temporary_path:
            if suffix in _FFMPEG_FORMATS:
                notices += _write_with_ffmpeg(temporary_path, blocks, source, source_format)
                copy_wav_chunks(source.path, temporary_path)
            else:
                _write_with_libsndfile(temporary_path, blocks, source, source_format)
    except (av.FFmpegError, soundfile.SoundFileError, OSError, ValueError) as error:
        raise InputError(
            f"{path} cannot be written with {source.channel_count} channels at {source.rate} Hz ({error}). "
            "Try a .wav in a writable directory."
        ) from None
    return notices


def _read_source_format(source: AudioFile) -> _SourceFormat:
    with open_container(source.path, source.streams[0]) as container:
        stream = container.streams.audio[0]
        decoder = stream.cctx
        codec = decoder.codec.canonical_name
        depth = "s24" if decoder.format and decoder.format.name.startswith("s32") else "s16"
        if codec.startswith("pcm_") and codec[4:7] in _SUBTYPES:
            depth = codec[4:7]
        has_layout = decoder.channels == source.channel_count and not decoder.layout.name.endswith("channels")
        layout = decoder.layout.name if has_layout else _get_default_layout(source.channel_count)
        bit_rate = None
        if codec in ("aac", "ac3", "eac3", "mp2", "mp3", "opus", "vorbis", "wmav2"):
            byte_count = sum(packet.size for packet in container.demux(stream)) if not decoder.bit_rate else 0
            bit_rate = decoder.bit_rate or round(8 * byte_count / source.duration)
        stream_tags = stream.metadata if container.format.name == "ogg" else {}
        tags = {
            key: value
            for key, value in (stream_tags | container.metadata).items()
            if key.lower() not in _CONTAINER_TAGS
        }
    return _SourceFormat(codec, depth, layout, bit_rate, tags)


def _get_default_layout(channel_count: int) -> str:
    """Return the layout that FLAC and Vorbis imply for `channel_count`."""
    layouts = ("mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1")
    return layouts[channel_count - 1] if channel_count <= len(layouts) else f"{channel_count} channels"


def _write_with_libsndfile(
    path: Path, blocks: Iterator[Array], source: AudioFile, source_format: _SourceFormat
) -> None:
    format_name = _SOUNDFILE_FORMATS[path.suffix.lower()]
    subtype = (
        _SUBTYPES[source_format.depth] if soundfile.check_format(format_name, _SUBTYPES[source_format.depth]) else None
    )
    with soundfile.SoundFile(path, "w", source.rate, source.channel_count, subtype, format=format_name) as file:
        for block in blocks:
            file.write(block)


def _write_with_ffmpeg(
    path: Path, blocks: Iterator[Array], source: AudioFile, source_format: _SourceFormat
) -> list[str]:
    muxer, encoder = _FFMPEG_FORMATS[path.suffix.lower()]
    encoder = _REUSABLE_ENCODERS.get(muxer, {}).get(source_format.codec, encoder)
    if muxer == "mov" and source_format.codec.startswith("pcm_"):
        encoder = "pcm_le"
    if encoder.startswith("pcm_"):
        encoder = encoder.replace("_", f"_{source_format.depth}")
    notices = []
    supported_rates = sorted(av.Codec(encoder, "w").audio_rates or [source.rate])
    rate = next((rate for rate in supported_rates if rate >= source.rate), supported_rates[-1])
    if rate != source.rate:
        notices.append(f"resampled to {rate} Hz, because the format does not support {source.rate} Hz")
    blocks = filter(len, resample_blocks(blocks, source.rate, rate))
    bit_rate = source_format.bit_rate or _DEFAULT_BIT_RATE_PER_CHANNEL * source.channel_count
    settings = EncoderSettings(encoder, rate, source_format.layout, bit_rate, is_16_bit=source_format.depth == "s16")

    tags = source_format.tags
    options = {"write_id3v2": "1"} if muxer in ("aiff", "adts") else {}
    if muxer == "wav":
        options["rf64"] = "always" if path.suffix.lower() == ".rf64" else "auto"
        if "time_reference" in tags:
            options["write_bext"] = "1"
            tags = tags | {field: tags[key] for key, field in BEXT_FIELDS.items() if key in tags}

    with open_container(source.path, source.streams[0]) as template:
        try:
            # An absolute path cannot be mistaken for a protocol.
            with av.open(str(path.absolute()), "w", format=muxer, container_options=options) as output:
                output.metadata.update(tags)
                if muxer != "wav":  # A WAV file's markers are copied as chunks.
                    output.set_chapters(template.chapters())
                copier = TrackCopier(template, output)
                for packet in encode_packets(output, blocks, settings, start_time=copier.audio_start_time):
                    copier.copy_until((packet.pts or 0) * packet.time_base)
                    output.mux(packet)
                copier.copy_until(np.inf)
        except av.FFmpegError as error:
            raise ValueError(error.strerror) from None  # Otherwise `open_container` would blame the input.
    return notices + [f"lacks the input's {track}" for track in copier.omitted_tracks]
