"""Compare a method's noise estimate with the true noise, at each SNR of one noise."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from noisetrack._common.arrays import Frames
from noisetrack.features.spectrum import DECIBELS_PER_NAT
from noisetrack.jobs.condition_audio import StoredCondition
from noisetrack.jobs.method_setup import StoredMethod, select_best_candidate
from noisetrack.pipeline.noise_estimates import find_noise_compensator, prepare_noise_estimation
from noisetrack.report.csv_files import write_csv
from noisetrack.stages import OracleRecording

_MAX_UTTERANCES = 24
_MAX_SECONDS = 120
"""Of the utterances that are measured in each condition."""


def measure_noise_error(
    *,
    audio_files: Sequence[Path],
    method_files: Sequence[Path],
    errors: Path,
    method: str,
    candidates: Sequence[StoredMethod],
    conditions: Sequence[StoredCondition],
) -> None:
    """Write the RMS and the mean of estimate minus truth, in dB, over the frames and mel bands of some utterances.

    With folds, each utterance is measured with the models that decoded it.
    """
    folds = select_best_candidate(candidates)
    front_end = folds[0].setup.front_end
    stage = find_noise_compensator(folds[0].setup.config)
    assert stage
    audio_sets = [stored.open() for stored in conditions]
    speech = audio_sets[0].speech
    indices = select_evenly_spaced_indices(speech.lengths, front_end.rate)

    differences = defaultdict[str, list[Frames]](list)
    for stored in folds:
        estimate_noise = prepare_noise_estimation(stage, stored.load_context())
        speakers = stored.fold.select_speakers(speech.speakers) if stored.fold else set(speech.speakers)
        for audio in audio_sets:
            for index in (index for index in indices if speech.speakers[index] in speakers):
                recording = audio.read_recording(index, with_true_noise=True)
                assert isinstance(recording, OracleRecording)
                difference = estimate_noise(recording) - front_end.log_mel(recording.true_noise)
                differences[audio.condition.snr_label].append(difference)

    rows = []
    for snr, utterance_differences in differences.items():
        decibels = DECIBELS_PER_NAT * np.concatenate(utterance_differences, dtype=np.float64)
        rows.append(
            {
                "method": method,
                "estimator": stage.estimator_name,
                "noise": conditions[0].condition.name,
                "snr": snr,
                "utterances": len(utterance_differences),
                "rms_error_db": np.sqrt(np.mean(decibels**2)),
                "bias_db": decibels.mean(),
            }
        )
    write_csv(errors, pd.DataFrame(rows))


def select_evenly_spaced_indices(lengths: Sequence[int], rate: int) -> list[int]:
    """Return evenly spread indices, the same for every method. `lengths` are in samples."""
    count = min(len(lengths), _MAX_UTTERANCES, max(1, int(_MAX_SECONDS * rate / np.mean(lengths))))
    return [index * len(lengths) // count for index in range(count)]
