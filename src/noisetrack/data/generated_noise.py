"""Four synthetic non-stationary noises, of the kinds that the paper recorded."""

from collections.abc import Callable

import numpy as np
import scipy

from noisetrack._common.arrays import Array, Waveform, to_float32
from noisetrack._common.seeding import create_rng
from noisetrack.data.espeak import Synthesizer

SECONDS = 150
BABBLE_VOICES = ("adam", "david", "john", "max", "pedro", "sandro", "Alicia", "grandma")
"""None of these speaks in the corpus."""
_BABBLE_WORDS = (
    "la casa del pueblo tiene una puerta verde pero nadie sabe donde queda el mercado porque ayer "
    "llegamos tarde con mucha gente para comer pescado fresco mientras hablaban sobre trabajo y familia"
)


class _Timeline:
    """A buffer of `SECONDS` into which events are mixed."""

    def __init__(self, rate: int, rng: np.random.Generator) -> None:
        self.rate = rate
        self.rng = rng
        self.samples = np.zeros(SECONDS * rate)

    def add(self, start: float, samples: Array) -> None:
        """Mix in `samples` from `start` seconds, and cut it at the end of the timeline."""
        segment = self.samples[round(start * self.rate) :][: len(samples)]
        segment += samples[: len(segment)]

    def get_sample_times(self, seconds: float) -> Array:
        return np.arange(round(seconds * self.rate)) / self.rate

    def draw_onsets(self, mean_gap: float) -> Array:
        """Return uniformly random times in seconds, `mean_gap` seconds apart on average."""
        return self.rng.uniform(0, SECONDS, round(SECONDS / mean_gap))

    def generate_band_noise(self, seconds: float, low: float, high: float) -> Array:
        """Return Gaussian noise of unit variance, band-passed from `low` to `high` Hz."""
        sections = scipy.signal.butter(1, (low, high), "bandpass", fs=self.rate, output="sos")
        samples = scipy.signal.sosfilt(sections, self.rng.standard_normal(len(self.get_sample_times(seconds))))
        return samples / samples.std()

    def generate_tone(self, pitch: Array, max_harmonics: int) -> Array:
        """Return the sum of the harmonics of a (samples,) pitch contour in Hz, up to the Nyquist frequency."""
        phase = 2 * np.pi * np.cumsum(pitch) / self.rate
        harmonic_numbers = np.arange(1, min(max_harmonics, int(self.rate / 2 / pitch.max())) + 1)
        return (1 / harmonic_numbers) @ np.sin(harmonic_numbers[:, None] * phase)


def _add_traffic(timeline: _Timeline) -> None:
    rng = timeline.rng
    timeline.add(0, 0.4 * timeline.generate_band_noise(SECONDS, 60, 500))
    for start in timeline.draw_onsets(2.5):
        seconds = rng.uniform(3, 8)
        position = 8 * (timeline.get_sample_times(seconds) / seconds - 0.5)
        tyres = timeline.generate_band_noise(seconds, rng.uniform(300, 700), rng.uniform(900, 2000))
        engine = timeline.generate_tone(rng.uniform(45, 120) * (1 - 0.04 * np.tanh(position)), 14)
        envelope = np.hanning(len(position)) / np.sqrt(1 + position**2)
        timeline.add(start, rng.uniform(0.4, 2) * envelope * (tyres + engine))
    for start in timeline.draw_onsets(18):
        pitch = np.full_like(timeline.get_sample_times(rng.uniform(0.2, 0.7)), rng.uniform(340, 500))
        timeline.add(start, scipy.signal.windows.tukey(len(pitch), 0.2) * timeline.generate_tone(pitch, 8))


def _add_subway(timeline: _Timeline) -> None:
    rng = timeline.rng
    timeline.add(0, 0.5 * timeline.generate_band_noise(SECONDS, 80, 900))
    start = 0.0
    while start < SECONDS:
        seconds = rng.uniform(10, 18)
        speed = np.sin(np.pi * timeline.get_sample_times(seconds) / seconds)
        motor = timeline.generate_tone(200 + rng.uniform(400, 700) * speed, 4)
        timeline.add(start, speed * (1.5 * timeline.generate_band_noise(seconds, 200, 1500) + 0.6 * motor))
        joints = np.flatnonzero(np.diff(np.floor(2.5 * np.cumsum(speed) / timeline.rate)))
        for joint in joints:
            for axle in (0, 0.11):
                knock = timeline.generate_band_noise(0.15, 300, 2500) * np.exp(-timeline.get_sample_times(0.15) / 0.03)
                timeline.add(start + joint / timeline.rate + axle, 4 * speed[joint] * knock)
        brakes = timeline.generate_tone(rng.uniform(2200, 3000) + 25 * np.sin(30 * timeline.get_sample_times(2)), 1)
        timeline.add(start + seconds - 2.5, np.hanning(len(brakes)) * brakes)
        start += seconds + rng.uniform(0, 2)


def _add_babble(timeline: _Timeline) -> None:
    rng = timeline.rng
    synthesizer = Synthesizer()
    for voice in BABBLE_VOICES:
        start = rng.uniform(0, 0.5)
        while start < SECONDS:
            phrase = " ".join(rng.choice(_BABBLE_WORDS.split(), rng.integers(3, 12)))
            samples = synthesizer.speak(phrase, voice, timeline.rate, rng)
            timeline.add(start, rng.uniform(0.4, 1) * samples / samples.std())
            start += len(samples) / timeline.rate + rng.exponential(0.7)


def _add_music(timeline: _Timeline) -> None:
    rng = timeline.rng
    major_scale = np.array([0, 2, 4, 5, 7, 9, 11])

    def add_note(start: float, degree: int, seconds: float, amplitude: float) -> None:
        times = timeline.get_sample_times(seconds)
        pitch = 130.8 * 2 ** (degree // 7 + major_scale[degree % 7] / 12)
        envelope = np.minimum(times / 0.01, 1) * np.exp(-3 * times / seconds)
        timeline.add(start, amplitude * envelope * timeline.generate_tone(np.full_like(times, pitch), 8))

    beat = 0.27
    melody = 14
    for bar in np.arange(0, SECONDS, 8 * beat):
        root = int(rng.choice([0, 3, 4, 5]))
        for degree in (root, root + 7, root + 9, root + 11):
            add_note(bar, degree, 10 * beat, 0.5)
        for step in range(8):
            melody = int(np.clip(melody + rng.integers(-2, 3), 10, 21))
            if rng.random() < 0.8:
                add_note(bar + step * beat, melody, rng.choice([2, 3]) * beat, rng.uniform(0.6, 1.2))
            drum = timeline.generate_band_noise(0.2, 1200, 3500) * np.exp(-timeline.get_sample_times(0.2) / 0.03)
            timeline.add(bar + step * beat, (0.9 if step % 4 == 2 else 0.25) * drum)
    timeline.add(0, 0.02 * timeline.generate_band_noise(SECONDS, 100, 3000))


_GENERATORS: dict[str, Callable[[_Timeline], None]] = {
    "traffic": _add_traffic,
    "subway": _add_subway,
    "babble": _add_babble,
    "music": _add_music,
}


def generate_noise(kind: str, rate: int, seed: int) -> Waveform:
    """Return `SECONDS` of the noise `kind` at `rate` Hz, with a standard deviation of 0.05."""
    timeline = _Timeline(rate, create_rng(seed, "noise", kind))
    _GENERATORS[kind](timeline)
    return to_float32(0.05 * timeline.samples / timeline.samples.std())
