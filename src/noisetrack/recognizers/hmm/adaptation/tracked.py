"""Model compensation for a time-varying noise estimate. docs/tracked.md derives it."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from annotated_types import Interval

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._common.constraints import Count, NonNegative, Positive, Rounds, Sharpness
from noisetrack.compensation.smoothed import Smoothing
from noisetrack.features.cepstra import append_deltas
from noisetrack.noise_estimation.smoother import SlowNoise
from noisetrack.noise_estimation.speech_prior import SpeechPrior
from noisetrack.noise_estimation.stationary import LogMelDistortion
from noisetrack.recognizers.hmm.adaptation.initialization import initialize_cepstral_distortion
from noisetrack.recognizers.hmm.adaptation.model_vts import ModelVts, Residuals, Segment
from noisetrack.recognizers.hmm.adaptation.taylor import TaylorModel
from noisetrack.recognizers.hmm.adaptation.voice import adapt_clean_means
from noisetrack.recognizers.hmm.search.scaled_forward_backward import estimate_posteriors
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Adaptation, Trial
from noisetrack.stages import StageContext

_SHORTLIST_SCALE = np.float32(0.04)
"""The acoustic scale of the first pass's posteriors. It is low so that the shortlist includes competing words."""
_MAX_SEGMENT_FRAMES = 1000
"""A longer utterance is divided, since one mean would not describe its noise."""


class NoiseSegment(NamedTuple):
    """A range of an utterance's frames, with the noise that the speech prior finds in it."""

    span: slice
    stationary: LogMelDistortion
    track: Frames
    """(frames, bands) log-mel noise estimate."""


@dataclass(frozen=True)
class Tracked(Smoothing, ModelVts):
    """Compensates the model anew every `refresh_frames`."""

    tracker: Literal["smoother", "none"] = "smoother"
    """`smoother` follows the noise within an utterance, and `none` takes it as stationary."""
    passes: Rounds = 1
    voice_passes: Rounds = 2
    """Decoding passes that fit the clean model to a new speaker. They count towards `passes`."""
    voice_stiffness: Positive = 50.0
    """The weight of the prior on a new speaker's identity transform, in frames."""
    voice_spread: NonNegative = 0.3
    """For a new speaker, the variances grow by this multiple of their mean."""
    voice_sharpness: Sharpness = 0.45
    """The `sharpness` for a new speaker."""
    refresh_frames: Count = 10
    """The model is compensated anew after so many frames."""
    shortlist: Count = 32
    """The number of densities that are compensated anew every `refresh_frames`."""
    freedom: Annotated[float, Interval(ge=1, le=1000)] = 6.0
    """The degrees of freedom of Student's t distribution. 1000 is nearly Gaussian."""
    acoustic_scale: Positive = 2.0
    """Multiplies the log-likelihoods."""
    evidence_weight: Positive = 0.1
    sharpness: Sharpness = 0.8

    produces_emissions = True
    requirements: ClassVar[tuple[str, ...]] = ("a noise sample", "several utterances of the speaker")

    def prepare(self, context: StageContext) -> Adaptation:
        prior = self.trainables[0].load_parameters(context)
        noise_model = self.fit_slow_noise_model(context.noise_log_mel)

        def adapt_trials(trials: Sequence[Trial], speaker: str, weights: DecoderWeights) -> list[Trial]:
            first_pass_weights = replace(weights, word_penalty=weights.word_penalty / self.acoustic_scale)
            trial_noises = [self.track_noise(trial.heard.log_mel, prior, noise_model) for trial in trials]
            is_unseen_speaker = trials[0].model is context.recognizer
            taylor_model, trial_segments = self._estimate_speaker_and_noise(
                trials, trial_noises, first_pass_weights, voice_passes=self.voice_passes if is_unseen_speaker else 0
            )
            return [
                replace(trial, emissions=self._compute_emissions(trial, taylor_model, segments, noises))
                for trial, segments, noises in zip(trials, trial_segments, trial_noises, strict=True)
            ]

        return adapt_trials

    def track_noise(self, log_mel: Frames, prior: SpeechPrior, noise_model: SlowNoise) -> list[NoiseSegment]:
        """Divide (frames, bands) `log_mel` into equal segments, which each have their own noise and share a channel."""
        segment_count = math.ceil(len(log_mel) / _MAX_SEGMENT_FRAMES)
        boundaries = len(log_mel) * np.arange(segment_count + 1) // segment_count
        spans = [slice(start, stop) for start, stop in pairwise(boundaries)]
        distortions = [self.estimate_stationary(log_mel[span], prior) for span in spans]
        # A segment with little speech underestimates the channel gain, so the highest estimate is used.
        channel = max((distortion.channel for distortion in distortions), key=np.mean)
        segments = []
        for span, distortion in zip(spans, distortions, strict=True):
            stationary = distortion._replace(channel=channel)
            if self.tracker == "smoother":
                track = self.estimate_noise_track(log_mel[span], prior, stationary, noise_model)
            else:
                track = np.broadcast_to(stationary.noise, log_mel[span].shape)
            segments.append(NoiseSegment(span, stationary, track))
        return segments

    def _estimate_speaker_and_noise(
        self,
        trials: Sequence[Trial],
        trial_noises: Sequence[Sequence[NoiseSegment]],
        weights: DecoderWeights,
        *,
        voice_passes: int,
    ) -> tuple[TaylorModel, list[list[Segment]]]:
        """Return the speaker's clean model, and each trial's segments with their stationary distortions."""
        band_count = trials[0].heard.log_mel.shape[1]
        clean = trials[0].model.gaussians_
        sharpness = self.sharpness
        if voice_passes:
            clean = replace(clean, variances=clean.variances + self.voice_spread * clean.variances.mean(axis=(0, 1)))
            sharpness = self.voice_sharpness
        taylor_model = TaylorModel(clean, band_count, sharpness=sharpness)
        trial_segments = list(map(_initialize_segments, trials, trial_noises, strict=True))

        def refine_trials() -> Iterator[Residuals]:
            """Update `trial_segments` in place. A generator, so that only one trial's residuals are in memory."""
            for index, trial in enumerate(trials):
                trial_segments[index], residuals = self.refine_segments(
                    trial, taylor_model, trial_segments[index], weights
                )
                yield from residuals

        for _ in range(self.passes - voice_passes):
            deque(refine_trials(), maxlen=0)
        for _ in range(voice_passes):
            clean = adapt_clean_means(taylor_model.clean, refine_trials(), prior_frames=self.voice_stiffness)
            taylor_model = TaylorModel(clean, band_count, sharpness=sharpness)
        return taylor_model, trial_segments

    def _compute_emissions(
        self, trial: Trial, taylor_model: TaylorModel, segments: Sequence[Segment], noises: Sequence[NoiseSegment]
    ) -> Array:
        """Return (frames, densities): all densities scored in stationary noise, and a shortlist along the track."""
        features = trial.heard.features
        model = trial.model
        emissions = np.concatenate(
            [
                taylor_model.apply_distortion(segment.distortion).estimate_log_likelihoods(features[segment.span])
                for segment in segments
            ]
        )
        if model.beam:  # A network that needs pruning is too large for posteriors, so the emissions alone rank.
            occupancy = np.zeros_like(emissions)
        else:
            scaled_emissions = _SHORTLIST_SCALE * emissions
            occupancy = estimate_posteriors(model.network, model.loop_probabilities_, scaled_emissions).occupancy
        for segment, noise in zip(segments, noises, strict=True):
            for span, distortion in _split_blocks(segment, noise.track, block_frames=self.refresh_frames):
                shortlist = np.lexsort((-emissions[span].sum(axis=0), -occupancy[span].sum(axis=0)))[: self.shortlist]
                scores = taylor_model.score_densities(
                    features[span], distortion, shortlist, degrees_of_freedom=self.freedom
                )
                # Offset the other densities by the smallest gain on the shortlist, so that exclusion is no advantage.
                emissions[span] += (scores - emissions[span, shortlist]).min(axis=1, keepdims=True)
                emissions[span, shortlist] = scores
        return self.acoustic_scale * emissions


def _initialize_segments(trial: Trial, noises: Sequence[NoiseSegment]) -> list[Segment]:
    return [
        Segment(span, initialize_cepstral_distortion(trial.heard.log_mel[span], trial.heard.features[span], stationary))
        for span, stationary, _ in noises
    ]


def _split_blocks(segment: Segment, track: Frames, *, block_frames: int) -> Iterator[Segment]:
    """Yield blocks of `block_frames`, each with the noise offset by the deviation of `track` from its mean."""
    deviations = append_deltas(to_float32(track - track.mean(axis=0)))
    offsets = np.arange(0, len(deviations), block_frames)
    lengths = np.diff(offsets, append=len(deviations))
    block_means = (np.add.reduceat(deviations, offsets) / lengths[:, None]).reshape(len(offsets), 3, -1)
    for start, length, means in zip(segment.span.start + offsets, lengths, block_means, strict=True):
        distortion = segment.distortion._replace(noise=segment.distortion.noise + means[0], noise_deltas=means[1:])
        yield Segment(slice(start, start + length), distortion)
