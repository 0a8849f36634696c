"""Takes of single words joined into connected strings, at the benchmark's levels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice

import numpy as np

from noisetrack._common.arrays import Waveform, to_float32
from noisetrack._common.seeding import create_rng
from noisetrack.conditions.filtering import Band, apply_band_pass
from noisetrack.conditions.level import compute_active_level, compute_rms_level, db_to_amplitude
from noisetrack.data.speech import Utterance

NOMINAL_LEVEL_DBOV = -26.0
LEVEL_SPREAD_DB = 6.0
FLOOR_DB = 45.0


@dataclass(frozen=True)
class StringShape:
    """The ranges of a string's word count and of its pauses in seconds. Each is sampled uniformly."""

    words: tuple[int, int] = (1, 7)
    gap: tuple[float, float] = (0.0, 0.15)
    before: tuple[float, float] = (0.25, 0.4)
    after: tuple[float, float] = (0.2, 0.3)

    def __post_init__(self) -> None:
        for name, (low, high) in vars(self).items():
            minimum, maximum = (1, 100) if name == "words" else (0, 5)
            if not minimum <= low <= high <= maximum:
                raise ValueError(f"{name} must be [lowest, highest], from {minimum} to {maximum}, got [{low}, {high}]")


def join_takes(takes: Sequence[Utterance], part: str, shape: StringShape, rate: int, seed: int) -> Iterator[Utterance]:
    """Yield strings of one speaker each at `rate` Hz. Every take is used once."""
    for speaker in sorted({take.speaker for take in takes}):
        rng = create_rng(seed, "strings", part, speaker)
        speaker_takes = [take for take in takes if take.speaker == speaker]
        shuffled_takes = (speaker_takes[index] for index in rng.permutation(len(speaker_takes)))
        for string_number in count():
            word_count = int(rng.integers(shape.words[0], shape.words[1] + 1))
            string_takes = list(islice(shuffled_takes, word_count))
            if not string_takes:
                break
            segments = []
            for index, take in enumerate(string_takes):
                segments.append(_draw_pause(shape.gap if index else shape.before, rate, rng))
                segments.append(take.samples - take.samples.mean())  # A DC offset would click against the pause.
            segments.append(_draw_pause(shape.after, rate, rng))
            words = tuple(word for take in string_takes for word in take.words)
            yield Utterance(f"{speaker}-{part}-{string_number:03d}", speaker, words, np.concatenate(segments))


def _draw_pause(seconds_range: tuple[float, float], rate: int, rng: np.random.Generator) -> Waveform:
    return np.zeros(round(rng.uniform(*seconds_range) * rate), np.float32)


def generate_noise_floor(length: int, rate: int, band: Band, rng: np.random.Generator) -> Waveform:
    """Return `length` samples of white noise, limited to `band` in Hz, at 0 dBov."""
    floor = apply_band_pass(rng.standard_normal(length, np.float32), rate, band)
    return floor / db_to_amplitude(compute_rms_level(floor))


def calibrate_utterance(
    utterance: Utterance, rate: int, band: Band, seed: int, *, speech_level: float | None = None
) -> Utterance:
    """Return `utterance` at a random level within `LEVEL_SPREAD_DB` of `NOMINAL_LEVEL_DBOV`."""
    rng = create_rng(seed, "level", utterance.id)
    level = NOMINAL_LEVEL_DBOV + rng.uniform(-LEVEL_SPREAD_DB, LEVEL_SPREAD_DB)
    samples = scale_to_level(utterance.samples, rate, band, level, rng, speech_level=speech_level)
    return replace(utterance, samples=samples)


def scale_to_level(
    samples: Waveform,
    rate: int,
    band: Band,
    level: float,
    rng: np.random.Generator,
    *,
    speech_level: float | None = None,
) -> Waveform:
    """Band-pass `samples`, scale them to the active `level` in dBov, and add white noise `FLOOR_DB` under it.

    For a clip with no speech, `speech_level` is the level that speech would have in it.
    """
    speech = apply_band_pass(samples, rate, band)
    if speech.any():
        speech *= db_to_amplitude(
            level - (compute_active_level(speech, rate) if speech_level is None else speech_level)
        )
    return to_float32(speech + db_to_amplitude(level - FLOOR_DB) * generate_noise_floor(len(speech), rate, band, rng))
