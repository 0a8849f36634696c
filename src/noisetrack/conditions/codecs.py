"""Lossy codecs: an encode and a decode in memory, through PyAV."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval
lazy import av
lazy import soxr

from noisetrack._common.arrays import Waveform, to_float32
lazy from noisetrack.conditions.gain import scale_to_rms_level
lazy from noisetrack.conditions.level import compute_rms_level

_MAX_PEAK = 0.99
_MARGIN_SECONDS = 0.02
"""Silence around the clip, which holds the resampler's ringing and the encoder's start."""
_BLOCK_LENGTH = 1920
_MAX_FLUSH_BLOCKS = 100


@dataclass(frozen=True)
class _CodecFormat:
    encoder: str
    decoder: str
    bitrates: Mapping[int, Collection[int]]
    """By sample rate: the bit rates that the encoder honours. FFmpeg would silently replace any other."""
    delay: int
    """Of the round trip, in samples at the decoder's rate."""
    options: Mapping[str, str] = field(default_factory=dict)


def _map_bitrates(rates: tuple[int, ...], *kilobits_per_second: int) -> dict[int, Collection[int]]:
    return dict.fromkeys(rates, tuple(1000 * value for value in kilobits_per_second))


_MPEG1_RATES = (32000, 44100, 48000)
_MPEG2_BITRATES = _map_bitrates((16000, 22050, 24000), 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_MP2_BITRATES = _MPEG2_BITRATES | _map_bitrates(_MPEG1_RATES, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192)
_MP3_BITRATES = (
    _map_bitrates((8000, 11025, 12000), 8, 16, 24, 32, 40, 48, 56, 64)
    | _MPEG2_BITRATES
    | _map_bitrates(_MPEG1_RATES, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
)
_AC3_BITRATES = _map_bitrates(_MPEG1_RATES, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_AAC_BITRATES = {rate: range(max(rate * 3 // 4, 12000), 4 * rate + 1) for rate in (8000, 16000, 24000, *_MPEG1_RATES)}
_OPUS_BITRATES = {rate: range(6000, min(8 * rate, 256000) + 1) for rate in (8000, 12000, 16000, 24000, 48000)}

_FORMATS = {
    "opus": _CodecFormat("libopus", "libopus", _OPUS_BITRATES, 312, {"vbr": "constrained"}),
    "mp3": _CodecFormat("libmp3lame", "mp3float", _MP3_BITRATES, 1105),
    "mp2": _CodecFormat("mp2", "mp2float", _MP2_BITRATES, 481),
    "aac": _CodecFormat("aac", "aac", _AAC_BITRATES, 1024),
    "ac3": _CodecFormat("ac3", "ac3", _AC3_BITRATES, 256),
    "eac3": _CodecFormat("eac3", "eac3", _AC3_BITRATES, 256),
    "g711-ulaw": _CodecFormat("pcm_mulaw", "pcm_mulaw", {8000: (64000,)}, 0),
    "g711-alaw": _CodecFormat("pcm_alaw", "pcm_alaw", {8000: (64000,)}, 0),
    "g722": _CodecFormat("g722", "g722", {16000: (64000,)}, 22),
    "g723.1": _CodecFormat("g723_1", "g723_1", {8000: (6300,)}, 60),
    "g726": _CodecFormat("g726", "g726", _map_bitrates((8000,), 16, 24, 32, 40), 0),
    "msbc": _CodecFormat("sbc", "sbc", {16000: (60800,)}, 73, {"msbc": "1"}),
}
CODEC_NAMES = tuple(_FORMATS)
_SYNONYMS = {
    "opus": ("libopus",),
    "mp3": ("libmp3lame",),
    "g711-ulaw": ("g711", "g711u", "g711mulaw", "ulaw", "mulaw", "\N{GREEK SMALL LETTER MU}law", "pcmu", "pcmmulaw"),
    "g711-alaw": ("g711a", "alaw", "pcma", "pcmalaw"),
}


def _normalize_name(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


_CANONICAL_NAMES = {
    _normalize_name(spelling): name for name in _FORMATS for spelling in (name, *_SYNONYMS.get(name, ()))
}


@dataclass(frozen=True)
class Codec:
    """A codec and its bit rate. Construction raises `ValueError`, with the valid values, if either is unsupported."""

    name: str
    """One of CODEC_NAMES, or a synonym such as G.711 (mu-law), PCMU or a-law. Case and punctuation are ignored."""
    bitrate: Annotated[int, Interval(gt=0)] | None = None
    """In bits per second. It may be omitted for a codec that has only one. Opus and AAC treat it as a mean."""

    def __post_init__(self) -> None:
        if _normalize_name(self.name) not in _CANONICAL_NAMES:
            raise ValueError(f"no encoder is available for codec '{self.name}'. Use one of {', '.join(CODEC_NAMES)}.")
        if self._list_rates():
            return
        problem = "requires a bitrate" if self.bitrate is None else f"does not support bitrate={self.bitrate}"
        raise ValueError(
            f"codec '{self.name}' {problem}. Set bitrate, in bits per second, to {_describe_bitrates(self._format)}."
        )

    @property
    def _format(self) -> _CodecFormat:
        return _FORMATS[_CANONICAL_NAMES[_normalize_name(self.name)]]

    def _list_rates(self) -> list[int]:
        """Return the ascending sample rates at which the encoder supports `bitrate`."""
        return sorted(
            rate
            for rate, bitrates in self._format.bitrates.items()
            if (len(bitrates) == 1 if self.bitrate is None else self.bitrate in bitrates)
        )

    def choose_rate(self, rate: int) -> int:
        """Return the encoder's sample rate for audio at `rate` Hz: the lowest that keeps its band, or the highest."""
        rates = self._list_rates()
        return next((candidate for candidate in rates if candidate >= rate), rates[-1])

    def open_encoder(self, rate: int) -> Any:
        """Return an open mono PyAV encoder for audio at `rate` Hz. Its own rate is `choose_rate(rate)`."""
        encoder: Any = av.CodecContext.create(self._format.encoder, "w")
        encoder.sample_rate = self.choose_rate(rate)
        encoder.layout = "mono"
        encoder.format = max(encoder.codec.audio_formats, key=lambda candidate: candidate.name.startswith("flt"))
        encoder.bit_rate = self.bitrate or min(self._format.bitrates[encoder.sample_rate])
        encoder.options = dict(self._format.options)
        encoder.open()
        return encoder

    def apply(self, samples: Waveform, rate: int, rng: np.random.Generator | None = None) -> Waveform:
        """Return (samples,) at `rate` Hz after encoding and decoding, with the same length, timing and RMS level.

        Opus at speech bit rates keeps its own phase response, which is within 0.1 ms of no delay.
        Peaks over full scale are attenuated for the encoder, not clipped. The result is deterministic: `rng` is
        unused, and gives the method the signature of `Clipping.apply` and `PacketLoss.apply`.
        """
        if not samples.any():
            return samples.copy()
        encoder = self.open_encoder(rate)
        margin = round(_MARGIN_SECONDS * rate)
        source = _resample(to_float32(np.pad(samples, margin)), rate, encoder.sample_rate)
        source /= max(1.0, float(np.abs(source).max()) / _MAX_PEAK)
        decoded, decoded_rate = _transcode(source, encoder, self._format)
        restored = _resample(decoded, decoded_rate, rate)[margin : margin + len(samples)]
        return scale_to_rms_level(restored, compute_rms_level(samples))


def _describe_bitrates(codec_format: _CodecFormat) -> str:
    collections = codec_format.bitrates.values()
    ranges = [bitrates for bitrates in collections if isinstance(bitrates, range)]
    if ranges:
        return f"a value from {min(span[0] for span in ranges)} to {max(span[-1] for span in ranges)}"
    return " or ".join(map(str, sorted(set(chain(*collections)))))


def _resample(samples: Waveform, source_rate: int, rate: int) -> Waveform:
    return samples if source_rate == rate else soxr.resample(samples, source_rate, rate)


def encode_waveform(samples: Waveform, encoder: Any) -> Iterator[Any]:
    """Yield the packets of float32 `samples` at the encoder's rate, and then packets of silence.

    The silence pushes out what the encoder has buffered. It replaces a flush, on which LAME can fail.
    """
    blocks = np.pad(samples, (0, -len(samples) % _BLOCK_LENGTH)).reshape(-1, _BLOCK_LENGTH)
    for block in chain(blocks, repeat(np.zeros(_BLOCK_LENGTH, np.float32), _MAX_FLUSH_BLOCKS)):
        frame = av.AudioFrame.from_ndarray(block[np.newaxis], format="flt", layout="mono")
        frame.sample_rate = encoder.sample_rate
        yield from encoder.encode(frame)


def _transcode(samples: Waveform, encoder: Any, codec_format: _CodecFormat) -> tuple[Waveform, int]:
    """Return the decoded samples without the codec's delay, and their rate: Opus always decodes at 48 kHz."""
    decoder: Any = av.CodecContext.create(codec_format.decoder, "r")
    decoder.sample_rate = encoder.sample_rate
    decoder.layout = "mono"
    if codec_format.decoder == "aac":
        decoder.extradata = encoder.extradata
    elif codec_format.decoder == "g726":  # Its packets have no header that gives the size of a code word.
        decoder.options = {"bits_per_coded_sample": str(encoder.bit_rate // encoder.sample_rate)}
    blocks = []
    decoded_length = 0
    for packet in encode_waveform(samples, encoder):
        # A copy has no side data, by which some decoders would drop a part of the delay themselves.
        for frame in decoder.decode(av.Packet(bytes(packet))):
            block = frame.to_ndarray()[0]
            blocks.append(block / 2**15 if block.dtype == np.int16 else block)
            decoded_length += len(block)
        if (decoded_length - codec_format.delay) * encoder.sample_rate >= len(samples) * decoder.sample_rate:
            return to_float32(np.concatenate(blocks)[codec_format.delay :]), decoder.sample_rate
    raise RuntimeError(f"{codec_format.encoder} returned {decoded_length} samples for an input of {len(samples)}")
