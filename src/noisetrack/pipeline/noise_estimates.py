"""The noise that a method estimates, for comparison with the true noise."""

from collections.abc import Callable
from functools import partial

import numpy as np

from noisetrack._common.arrays import Frames
from noisetrack.compensation.track_vts import OracleVts
from noisetrack.compensation.vts import NoiseCompensator
from noisetrack.custom_code.function import utterance_ids
from noisetrack.pipeline.pipeline import create_compensation_rng
from noisetrack.pipeline.pipeline_config import PipelineConfig
from noisetrack.recognizers.hmm.adaptation.tracked import Tracked
from noisetrack.recognizers.interface import RecognizerConfig
from noisetrack.stages import OracleRecording, StageContext


def find_noise_compensator(config: RecognizerConfig) -> NoiseCompensator | None:
    """Return the `compensate` stage if it estimates the mixture's noise. Behind an enhancer it would not."""
    if isinstance(config, PipelineConfig) and not config.enhance and isinstance(config.compensate, NoiseCompensator):
        return config.compensate
    return None


def prepare_noise_estimation(stage: NoiseCompensator, context: StageContext) -> Callable[[OracleRecording], Frames]:
    """Return the function that gives the (frames, bands) log-mel noise that `stage` removes from a recording."""
    front_end = context.front_end
    if isinstance(stage, OracleVts):
        oracle = stage.noise_estimator
        return lambda recording: oracle.smooth_true_noise(front_end.log_mel(recording.true_noise)).noise
    estimate_from_spectra = stage.prepare_noise_estimation(context)

    def estimate_noise(recording: OracleRecording) -> Frames:
        with utterance_ids.set((recording.id,)):
            rng = create_compensation_rng(context, recording)
            return estimate_from_spectra(front_end.log_mel(recording.samples), rng)

    return estimate_noise


def prepare_method_noise_estimation(
    config: PipelineConfig, context: StageContext
) -> Callable[[OracleRecording], Frames] | None:
    """Return `prepare_noise_estimation` of the method's compensation, or else the track that `tracked` follows."""
    if stage := find_noise_compensator(config):
        return prepare_noise_estimation(stage, context)
    for adapter in config.adapt:
        if isinstance(adapter, Tracked) and adapter.tracker == "smoother" and not config.enhance:
            return partial(_smooth_segments, adapter, context)
    return None


def _smooth_segments(adapter: Tracked, context: StageContext, recording: OracleRecording) -> Frames:
    log_mel = context.front_end.log_mel(recording.samples)
    prior = adapter.trainables[0].load_parameters(context)
    model = adapter.fit_slow_noise_model(context.noise_log_mel)
    return np.concatenate([segment.track for segment in adapter.track_noise(log_mel, prior, model)])
