"""Varga and Moore's decomposition of speech and noise (Leiner, Section 3.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Interval

from noisetrack._common.constraints import Sharpness, TrainNoises, TrainSnrs
from noisetrack.errors import InputError
from noisetrack.noise_estimation.noise_hmm import NoiseHmm, fit_noise_hmm
from noisetrack.recognizers.hmm.adaptation.initialization import ModelCompensation, floor_noise_variance
from noisetrack.recognizers.hmm.adaptation.taylor import CepstralDistortion, TaylorModel
from noisetrack.recognizers.hmm.search.joint import find_joint_path
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.search.weight_grid import bisect_penalties
from noisetrack.recognizers.hmm.stages import Decoding, Search, Trial
from noisetrack.stages import NoisyTrainable, StageContext, TrainingData, Words

_MAX_LATTICE_CELLS = 125_000_000
"""Frames times noise states times nodes. A cell takes 12 bytes."""


@dataclass(frozen=True)
class NoiseHmmTrainer(NoisyTrainable):
    """Fits an ergodic HMM to the noise sample."""

    states: int
    train_noises: TrainNoises = ("tested",)
    train_snrs: TrainSnrs = ()

    kind: ClassVar[str] = "noise-hmm"
    follows: ClassVar[str] = "train"

    def fit_parameters(self, training_data: TrainingData) -> dict[str, Any]:
        context = training_data.context
        cepstrum_count = context.recognizer.n_features // 3
        return fit_noise_hmm(context.noise_log_mel, self.states, cepstrum_count, context.seed)._asdict()


@dataclass(frozen=True)
class Decomposition(ModelCompensation, Search):
    """Each pair of a speech state and a noise state has the output density of their VTS combination."""

    noise_states: Annotated[int, Interval(ge=1, le=64)] = 8
    """States of the noise's HMM."""
    sharpness: Sharpness = 0.7
    """The exponent of the power spectrum in which speech and noise add: 0.5 adds magnitudes."""

    requirements: ClassVar[tuple[str, ...]] = ("a noise sample",)

    @property
    def trainables(self) -> tuple[Any, ...]:
        return (*super().trainables, NoiseHmmTrainer(self.noise_states))

    def prepare(self, context: StageContext) -> Decoding:
        prior_trainable, noise_trainable = self.trainables
        prior = prior_trainable.load_parameters(context)
        noise_hmm = NoiseHmm(**context.parameters[noise_trainable])
        model = context.recognizer
        taylor_model = TaylorModel(model.gaussians_, context.front_end.mel_bands, sharpness=self.sharpness)

        def decode_trial(trial: Trial, weight_grid: Sequence[DecoderWeights]) -> list[Words]:
            features = trial.heard.features
            if len(features) * self.noise_states * model.network.node_count > _MAX_LATTICE_CELLS:
                raise InputError(
                    f"decomposition: the search of '{trial.heard.id}' would need over 1.5 GB "
                    f"({len(features)} frames, noise_states={self.noise_states}, {model.network.node_count} nodes). "
                    "Lower 'noise_states', or use shorter utterances or fewer words."
                )
            stationary = self.estimate_stationary(trial.heard.log_mel, prior)
            distortions = [
                CepstralDistortion(
                    noise=stationary.noise + spectra[0],
                    channel=stationary.channel,
                    noise_variance=floor_noise_variance(variance),
                    noise_deltas=spectra[1:],
                )
                for spectra, variance in zip(noise_hmm.spectra, noise_hmm.variances, strict=True)
            ]
            noisy_models = map(taylor_model.apply_distortion, distortions)
            emissions = np.stack([noisy.estimate_log_likelihoods(features) for noisy in noisy_models])

            def decode_words(weights: DecoderWeights) -> Words:
                speech_path, _ = find_joint_path(
                    model.network, model.loop_probabilities_, noise_hmm.log_transitions, emissions, weights
                )
                return model.words(speech_path.states)

            return bisect_penalties(decode_words, weight_grid)

        return decode_trial
