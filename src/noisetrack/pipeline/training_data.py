"""The training speech as a `Trainable` receives it."""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from noisetrack._common.arrays import Array, Waveform
from noisetrack._common.seeding import create_rng
from noisetrack.conditions.mixing import Mixer, add_noise
from noisetrack.conditions.variation import augment_noise
from noisetrack.data.speech import SpeechSet
from noisetrack.pipeline.feature_store import FeatureStore
from noisetrack.pipeline.pipeline import Pipeline
from noisetrack.stages import Recording, UtteranceFeatures, Words

_BATCH_FRAMES = 150_000
_AUGMENTED_NOISES_PER_COPY = 8


class CorpusTrainingData:
    """Implements `TrainingData`. `noises` are training parts only. Without any, the noisy copies are clean."""

    def __init__(
        self, speech: SpeechSet, pipeline: Pipeline, *, noises: Sequence[Waveform], snrs: Sequence[float | str]
    ) -> None:
        self.context = pipeline.context
        self.transcripts: Sequence[Words] = speech.transcripts
        self.speakers: Sequence[str] = speech.speakers
        self.language = speech.language
        self.has_noise = bool(noises)
        self._speech = speech
        self._pipeline = pipeline
        self._mixers = [Mixer(noise) for noise in noises]
        self._snrs = snrs

    def draw_batches(self, copy: int) -> list[Array]:
        frame_count = sum(self._speech.lengths) // self.context.front_end.hop
        order = create_rng(self.context.seed, "batches", copy).permutation(len(self._speech))
        return np.array_split(order, min(1 + frame_count // _BATCH_FRAMES, len(order)))

    def load_clean(self) -> Sequence[UtteranceFeatures]:
        return self._extract_features(self._speech.read_samples)

    def mix_noisy(self, copy: int, *, augmented_fraction: float = 0.0) -> Sequence[UtteranceFeatures]:
        if not self.has_noise:
            return self.load_clean()
        speech = self._speech
        seed = self.context.seed
        front_end = self.context.front_end
        # Utterances cycle through the SNRs, and then through the noises.
        condition_numbers = create_rng(seed, "training conditions").permutation(len(speech)) + copy
        variant_count = math.ceil(_AUGMENTED_NOISES_PER_COPY / len(self._mixers))

        @cache
        def get_augmented_mixer(noise_index: int, variant: int) -> Mixer:
            rng = create_rng(seed, "varied noise", copy, noise_index, variant)
            return Mixer(augment_noise(self._mixers[noise_index].noise, front_end.rate, front_end.band, rng))

        def mix_utterance(index: int) -> Waveform:
            cycle, snr_index = divmod(condition_numbers[index], len(self._snrs))
            samples = speech.read_samples(index)
            snr = self._snrs[snr_index]
            if isinstance(snr, str):
                return samples
            noise_index = cycle % len(self._mixers)
            rng = create_rng(seed, "training mixture", copy, speech.ids[index])
            mixer = self._mixers[noise_index]
            if rng.random() < augmented_fraction:
                mixer = get_augmented_mixer(noise_index, int(rng.integers(variant_count)))
            return add_noise(samples, mixer.noise, mixer.draw_placement(len(samples), speech.levels[index], snr, rng))

        return self._extract_features(mix_utterance)

    def _extract_features(self, read_samples: Callable[[int], Waveform]) -> FeatureStore:
        store = FeatureStore()
        for indices in self._speech.split_by_speaker(self.context.front_end.rate):
            recordings = [Recording(self._speech.ids[index], read_samples(index)) for index in indices]
            for index, utterance in zip(indices, self._pipeline.extract_features(recordings), strict=True):
                store[index] = utterance
        return store
