"""Random training mixtures."""

import numpy as np
import soxr
from scipy import fft, special

from denoiser_training.random_signals import apply_response, draw_curve, draw_equalizer, draw_log_uniform, normalize_rms
from denoiser_training.synthesis import CLIP_SAMPLE_COUNT, synthesize_ambience, synthesize_music
from noisetrack.conditions.mixing import cut_segment
from noisetrack.enhancement.mask_network import RATE_HZ

SEGMENT_SAMPLE_COUNT = 3 * 2**14
SPEECH_PROBABILITIES = {"librispeech": 0.96, "espeak": 0.04}
NOISE_PROBABILITIES = {
    "traffic": 0.1,
    "subway": 0.14,
    "babble": 0.17,
    "music": 0.07,
    "esc10": 0.11,
    "synthetic_music": 0.22,
    "synthetic_ambience": 0.11,
    "synthetic_babble": 0.08,
}
SYNTHETIC_CLIP_COUNT = 200
ROOM_SAMPLE_COUNT = 8000
MAX_TALKER_COUNT = 12


class ExampleGenerator:
    """Draws examples from the training part of the recordings, and from noises that it synthesizes."""

    def __init__(self, recordings, rng):
        self._rng = rng
        self._sources = dict(recordings)
        self._sources["synthetic_music"] = np.concatenate([synthesize_music(rng) for _ in range(SYNTHETIC_CLIP_COUNT)])
        clips = range(SYNTHETIC_CLIP_COUNT // 2)
        self._sources["synthetic_ambience"] = np.concatenate([synthesize_ambience(rng) for _ in clips])
        self._sources["synthetic_babble"] = np.concatenate([self._synthesize_babble() for _ in clips])

    def draw_example(self):
        """Return the speech, the noise, and another sample of that noise, each (SEGMENT_SAMPLE_COUNT,)."""
        rng = self._rng
        noise = self._draw_noise()
        if rng.random() < 0.25:
            noise += draw_log_uniform(rng, 0.1, 1) * self._draw_noise()
        signals = np.stack([self._draw_speech(), *noise.reshape(2, -1)])
        if rng.random() < 0.25:
            signals = apply_response(signals, self._draw_narrow_channel())
        speech, noise, noise_sample = signals
        snr_db = rng.uniform(15, 60) if rng.random() < 0.1 else rng.uniform(-4, 13)
        return speech, normalize_rms(noise) * 10 ** (-snr_db / 20), noise_sample

    def _draw_segment(self, probabilities, length, *, speed):
        """Return (length,) from a random position of a random source, played at `speed`."""
        source = self._sources[self._rng.choice(list(probabilities), p=list(probabilities.values()))]
        segment = cut_segment(source, self._rng.integers(len(source)), int(length * speed) + 8)
        return soxr.resample(segment, speed * RATE_HZ, RATE_HZ, "MQ")[:length]

    def _synthesize_babble(self):
        rng = self._rng
        talkers = [
            self._draw_segment(SPEECH_PROBABILITIES, CLIP_SAMPLE_COUNT, speed=draw_log_uniform(rng, 0.85, 1.25))
            for _ in range(round(draw_log_uniform(rng, 4, MAX_TALKER_COUNT)))
        ]
        return normalize_rms(draw_log_uniform(rng, 0.5, 1, len(talkers)) @ talkers)

    def _draw_room_response(self, length, tail_gain):
        """Return the frequency response of a direct path plus a synthetic tail of amplitude `tail_gain`."""
        times = np.arange(ROOM_SAMPLE_COUNT) / RATE_HZ
        tail = self._rng.standard_normal(len(times)) * np.exp(-times * draw_log_uniform(self._rng, 7, 50))
        tail[times < 0.002] = 0
        return 1 + fft.rfft((tail_gain / np.linalg.norm(tail) * tail).astype(np.float32), length)

    def _draw_speech(self):
        rng = self._rng
        length = SEGMENT_SAMPLE_COUNT
        segment = self._draw_segment(SPEECH_PROBABILITIES, length, speed=draw_log_uniform(rng, 0.85, 1.18))
        segment *= np.exp(rng.uniform(0, 0.3) * draw_curve(rng, length, 3))
        response = draw_equalizer(rng, length // 2 + 1, rng.uniform(0, 5))
        if rng.random() < 0.3:
            response = response * self._draw_room_response(length, draw_log_uniform(rng, 0.1, 1))
        segment = normalize_rms(apply_response(segment, response))
        if rng.random() < 0.1:  # A long pause, which may cover the whole segment.
            pause_distance = np.abs(np.linspace(0, 1, length) - rng.random()) - rng.uniform(0, 0.7)
            segment *= special.expit(np.maximum(300 * pause_distance, -20))
        return segment

    def _draw_noise(self):
        """Return (2 * SEGMENT_SAMPLE_COUNT,) of one augmented noise source."""
        rng = self._rng
        length = 2 * SEGMENT_SAMPLE_COUNT
        segment = self._draw_segment(NOISE_PROBABILITIES, length, speed=draw_log_uniform(rng, 0.75, 1.35))
        if rng.random() < 0.1:
            segment = segment[::-1]
        segment = segment * np.exp(rng.uniform(0, 0.7) ** 2 * draw_curve(rng, length, draw_log_uniform(rng, 2, 24)))
        response = draw_equalizer(rng, length // 2 + 1, rng.uniform(0, 7))
        if rng.random() < 0.4:
            response = response * self._draw_room_response(length, draw_log_uniform(rng, 0.3, 4))
        return normalize_rms(apply_response(segment, response))

    def _draw_narrow_channel(self):
        """Return the response of a lower sampling rate, or of a telephone line."""
        rng = self._rng
        frequencies = fft.rfftfreq(SEGMENT_SAMPLE_COUNT, 1 / RATE_HZ).astype(np.float32)
        upper_edge = float(rng.choice([4000, rng.uniform(3300, 4000), rng.uniform(4000, 8000)]))
        lower_edge = (rng.random() < (0.6 if upper_edge < 4000 else 0.1)) * rng.uniform(50, 350)
        high_pass = (frequencies + 1) ** 4 / ((frequencies + 1) ** 4 + lower_edge**4)
        return high_pass * np.clip((upper_edge - frequencies) / draw_log_uniform(rng, 10, 300), 0, 1)
