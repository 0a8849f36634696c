"""Measure how far a method's spectra are from the clean ones, in one noise."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from noisetrack._common.files import write_text
from noisetrack.conditions.condition import Condition
from noisetrack.data.speech import SpeechSet
from noisetrack.jobs.condition_audio import ConditionAudio
from noisetrack.jobs.method_setup import MethodSetup
from noisetrack.pipeline.pipeline import Pipeline
from noisetrack.stages import Recording

_UTTERANCE_COUNT = 30


def measure_distortion(
    *,
    speech: Path,
    noises: Sequence[Path],
    mixtures: Sequence[Path],
    noise_samples: Sequence[Path],
    models: Sequence[Path],
    distortion: Path,
    setup: MethodSetup,
    conditions: Sequence[Condition],
) -> None:
    """Write the RMS log-mel error over all SNRs. Each band's mean error is left out, since CMN removes it."""
    utterances = SpeechSet(speech)
    pipeline = setup.config.prepare(setup.load_context(noise_samples, models), {})
    assert isinstance(pipeline, Pipeline)
    squared_errors = []
    for condition, path in zip(conditions, mixtures, strict=True):
        audio = ConditionAudio(condition, setup.split, utterances, noises, path)
        for index in range(0, len(utterances), math.ceil(len(utterances) / _UTTERANCE_COUNT)):
            (estimate,) = pipeline.extract_features([Recording(utterances.ids[index], audio.read_samples(index))])
            clean_log_mel = setup.front_end.log_mel(utterances.read_samples(index))
            squared_errors.append((estimate.log_mel - clean_log_mel).var(axis=0).mean())
    write_text(distortion, json.dumps(float(np.sqrt(np.mean(squared_errors)))))
