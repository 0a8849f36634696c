"""Apply a `PipelineConfig`'s stages to waveforms."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from noisetrack._common.arrays import Frames
from noisetrack._common.seeding import create_rng
from noisetrack.compensation.interfaces import OracleCompensator
from noisetrack.custom_code.function import utterance_ids
from noisetrack.features.cepstra import append_deltas
from noisetrack.features.spectrum import compute_log_bands
from noisetrack.recognizers.hmm.projection import project_features
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Trial
from noisetrack.recognizers.interface import Recognizer, SpeakerBatch
from noisetrack.stages import OracleRecording, Recording, StageContext, UtteranceFeatures, Words

if TYPE_CHECKING:
    from noisetrack.pipeline.pipeline_config import PipelineConfig


class Pipeline(Recognizer):
    """A GMM-HMM method that is prepared for one noise."""

    def __init__(self, config: PipelineConfig, context: StageContext, weights: DecoderWeights | None = None) -> None:
        self.config = config
        self.context = context
        self.weights = weights or DecoderWeights()
        if config.train:
            context.recognizer = config.train.load_parameters(context)
        self._enhance = config.enhance.prepare(context) if config.enhance else None
        self._compensate = self._prepare_compensation()
        self._map = config.map.prepare(context) if config.map else None
        self._adapters = [adapter.prepare(context) for adapter in config.adapt]
        self.decode = config.search.prepare(context) if config.search else _decode_viterbi

    def _prepare_compensation(self) -> Callable[[Frames, Recording], Frames] | None:
        """Only the upper bound receives anything of the recording but its spectra."""
        stage = self.config.compensate
        if isinstance(stage, OracleCompensator):
            remove_noise = stage.prepare_with_true_noise(self.context)
            return lambda log_mel, recording: remove_noise(log_mel, self._compute_true_noise(recording))
        if not stage:
            return None
        compensate = stage.prepare(self.context)
        return lambda log_mel, recording: compensate(log_mel, create_compensation_rng(self.context, recording))

    def _compute_true_noise(self, recording: Recording) -> Frames:
        if not isinstance(recording, OracleRecording):
            raise TypeError(f"noise_estimator 'oracle' requires an OracleRecording, got {type(recording).__name__}")
        return self.context.front_end.log_mel(recording.true_noise)

    @property
    def vocabulary(self) -> Collection[str]:
        return self.context.recognizer.ngrams.words

    def transcribe(self, batch: SpeakerBatch) -> list[str]:
        return [" ".join(self.decode(trial, [self.weights])[0]) for trial in self.create_trials(batch)]

    def create_trials(self, batch: SpeakerBatch) -> list[Trial]:
        """Run all stages but the search. Adapters decode with `weights`."""
        trials = [Trial(utterance, self.context.recognizer) for utterance in self.extract_features(batch.recordings)]
        for adapt in self._adapters:
            trials = adapt(trials, batch.speaker, self.weights)
        return trials

    def extract_features(self, recordings: Sequence[Recording], *, projected: bool = True) -> list[UtteranceFeatures]:
        """Run the front end on one speaker's recordings. `projected` applies the recognizer's LDA, if it has one."""
        ids = tuple(recording.id for recording in recordings)
        log_mels, statics = zip(*map(self._compute_static_features, recordings), strict=True)
        if self.config.normalize:
            with utterance_ids.set(ids):
                statics = tuple(self.config.normalize.normalize(statics))
        projection = self.context.recognizer.projection if projected and self.config.train else None
        utterances = []
        for utterance_id, log_mel, static in zip(ids, log_mels, statics, strict=True):
            features = append_deltas(static)
            if self._map:
                with utterance_ids.set((utterance_id,)):
                    features = self._map(features)
            utterances.append(UtteranceFeatures(utterance_id, log_mel, project_features(features, projection)))
        return utterances

    def _compute_static_features(self, recording: Recording) -> tuple[Frames, Frames]:
        """Return the compensated (frames, bands) log-mel spectra and the (frames, features) static features."""
        front_end = self.context.front_end
        with utterance_ids.set((recording.id,)):
            samples = self._enhance(recording.samples) if self._enhance else recording.samples
            power = front_end.power(samples)
            log_mel = compute_log_bands(power, front_end.mel_filters)
            if self._compensate:
                log_mel = self._compensate(log_mel, recording)
            return log_mel, self.config.features.compute_static(power, log_mel, front_end)


def create_compensation_rng(context: StageContext, recording: Recording) -> np.random.Generator:
    """Seed by the length and not the id, which a caller of `transcribe` does not give."""
    return create_rng(context.seed, "compensate", len(recording.samples))


def _decode_viterbi(trial: Trial, candidates: Sequence[DecoderWeights]) -> list[Words]:
    return [trial.model.words(trial.best_path(weights).states) for weights in candidates]
