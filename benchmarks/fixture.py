"""The audio and models that the benchmarks share, and the timer."""

import time
from types import SimpleNamespace

import numpy as np

from noisetrack.conditions.level import compute_active_level
from noisetrack.conditions.mixing import Mixer, add_noise
from noisetrack.data.download import download_source
from noisetrack.data.fsdd import read_takes
from noisetrack.data.generated_noise import generate_noise
from noisetrack.data.sources import FSDD
from noisetrack.data.strings import StringShape, calibrate_utterance, join_takes
from noisetrack.features.cepstra import append_deltas, compute_cepstra
from noisetrack.features.spectrum import FrontEnd
from noisetrack.noise_estimation.speech_prior import fit_speech_prior
from noisetrack.recognizers.hmm.training import Training

FRONT = FrontEnd()


def compute_cmn_features(log_mel):
    static = compute_cepstra(log_mel, 13)
    return append_deltas(static - static.mean(axis=0))


def build_fixture(data_dir, snr=10):
    download_source(FSDD, data_dir)
    rng = np.random.default_rng(0)
    train, dev = (
        [
            calibrate_utterance(string, 8000, FRONT.band, 1)
            for string in join_takes(read_takes(data_dir, part, 8000), part, StringShape(), 8000, 1)
        ]
        for part in ("train", "dev")
    )
    noise = generate_noise("traffic", 8000, 1)
    mixer = Mixer(noise[480_000:])
    spectra = [FRONT.log_mel(string.samples) for string in train]
    placements = [
        mixer.draw_placement(len(string.samples), compute_active_level(string.samples, 8000), snr, rng)
        for string in dev
    ]
    return SimpleNamespace(
        clean=[string.samples for string in dev],
        noisy=[
            add_noise(string.samples, mixer.noise, placement) for string, placement in zip(dev, placements, strict=True)
        ],
        transcripts=[string.words for string in dev],
        noise_log_mel=FRONT.log_mel(noise[:240_000]),
        prior=fit_speech_prior(spectra, 256, rng),
        recognizer=Training().fit([*map(compute_cmn_features, spectra)], [string.words for string in train]),
    )


def measure_microseconds(work, frames, repeats=5):
    """For each 10 ms frame, in the best of several runs. The first run also warms caches."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1e6 * min(times) / frames


def time_per_frame(function, inputs, repeats=5):
    """The same for a function of waveforms or of frames."""
    frames = sum(len(item) / (FRONT.hop if item.ndim == 1 else 1) for item in inputs)
    return measure_microseconds(lambda: [function(item) for item in inputs], frames, repeats)
