"""The RMS error of each noise estimator against the true noise, on any directory of speech.

    python benchmarks/noise_error.py DATA_DIR SPEECH_DIRECTORY [--split dev]

Every fourth file under SPEECH_DIRECTORY is mixed at 8 kHz and 5 dB with each recorded noise under DATA_DIR. The speech
prior is the shipped one. Estimators learn from a noise's training part, which the mixtures do not use.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from noisetrack._common.storage import load_arrays
from noisetrack.api.denoising import SHIPPED_FRONT_END, SHIPPED_PRIOR
from noisetrack.compensation.noise_estimators import (
    MinimumStatistics,
    ParticleFilterEstimator,
    Smoother,
    SppMmse,
    Stationary,
)
from noisetrack.compensation.vts import Vts
from noisetrack.conditions.level import compute_active_level
from noisetrack.conditions.mixing import Mixer, add_noise
from noisetrack.data.audio import list_audio_files, read_audio
from noisetrack.data.noise_parts import NoiseParts
from noisetrack.data.sources import NOISES
from noisetrack.features.spectrum import DECIBELS_PER_NAT
from noisetrack.noise_estimation.speech_prior import SpeechPrior
from noisetrack.stages import StageContext

FRONT_END = SHIPPED_FRONT_END
SNR_DB = 5
FILE_STRIDE = 4
TRAIN_SECONDS = 60
CAUSAL = {"bidirectional": False, "capped": False, "offset_db": 0}
ESTIMATORS = {
    "stationary": Stationary(),
    "particle-filter, order 0": ParticleFilterEstimator(order=0),
    "particle-filter": ParticleFilterEstimator(),
    "minimum-statistics, as published": MinimumStatistics(window_seconds=1.536, **CAUSAL),
    "minimum-statistics": MinimumStatistics(),
    "spp-mmse, as published": SppMmse(time_constant=0.0717, speech_snr_db=15, **CAUSAL),
    "spp-mmse": SppMmse(),
    "smoother, per_frame: false": Smoother(per_frame=False),
    "smoother": Smoother(),
}


def read_noise(data_dir, name):
    paths = [path for source in NOISES[name] for path in source.list_paths(data_dir)]
    samples = np.concatenate([read_audio(Path(path), FRONT_END.rate) for path in paths])
    return NoiseParts(*np.split(samples, [TRAIN_SECONDS * FRONT_END.rate]))


def measure_errors(utterances, noise, prior, split):
    """Return each estimator's RMS error in dB, over all frames and bands."""
    rng = np.random.default_rng(0)
    mixer = Mixer(noise.get_mixing_samples(split))
    mixtures = []
    for speech in utterances:
        placement = mixer.draw_placement(len(speech), compute_active_level(speech, FRONT_END.rate), SNR_DB, rng)
        samples = add_noise(speech, mixer.noise, placement)
        log_mel = FRONT_END.log_mel(samples)
        mixtures.append((log_mel, Vts().estimate_stationary(log_mel, prior), FRONT_END.log_mel(samples - speech)))
    context = StageContext(FRONT_END, noise.get_training_samples(split))
    errors = {}
    for name, estimator in ESTIMATORS.items():
        estimate = estimator.prepare(context, prior)
        differences = [estimate(log_mel, stationary, rng).noise - truth for log_mel, stationary, truth in mixtures]
        errors[name] = DECIBELS_PER_NAT * np.sqrt(np.mean(np.concatenate(differences) ** 2))
    return errors


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("speech_directory", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="test", help="the part of each noise to mix")
    arguments = parser.parse_args()
    paths = list_audio_files(arguments.speech_directory)[::FILE_STRIDE]
    utterances = [read_audio(path, FRONT_END.rate) for path in paths]
    prior = SpeechPrior(**load_arrays(SHIPPED_PRIOR))
    with threadpool_limits(1):
        noises = {name: read_noise(arguments.data_dir, name) for name in NOISES}
        table = pd.DataFrame(
            {name: measure_errors(utterances, noises[name], prior, arguments.split) for name in noises}
        )
    table["mean"] = table.mean(axis=1)
    print(table.to_string(float_format="%.2f"))


if __name__ == "__main__":
    main()
