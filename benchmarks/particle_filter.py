"""Compare the particle filter with its NumPy oracle. `python benchmarks/particle_filter.py DATA_DIR` prints WERs."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
import oracles
from fixture import FRONT, build_fixture, compute_cmn_features, measure_microseconds

from noisetrack._common.arrays import to_float32
from noisetrack.compensation.particle import ParticleFilter
from noisetrack.noise_estimation.autoregression import fit_autoregression
from noisetrack.noise_estimation.particle_filter import Dynamics, filter_noise
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.scoring.wer import count_errors

LIKELIHOODS = {"Taylor likelihood": False, "Eq. 12": True}


def create_filters(fixture, *, exact):
    """Return noisetrack's filter and the oracle, as functions of (log_mel, noise_mean, rng)."""
    model = fit_autoregression(fixture.noise_log_mel, order=1)
    scale = 1.0 if exact else 0.6
    dynamics = Dynamics.from_autoregression(model, innovation_scale=scale)

    def run_noisetrack(log_mel, noise_mean, rng):
        return filter_noise(log_mel, fixture.prior, dynamics, noise_mean, rng, exact=exact).speech

    def run_oracle(log_mel, noise_mean, rng):
        speech, _ = oracles.run_particle_filter(
            log_mel, fixture.prior, model, noise_mean, rng, exact=exact, innovation_scale=scale
        )
        return speech

    return run_noisetrack, run_oracle


def prepare_inputs(fixture):
    """Return each noisy utterance's (log_mel, noise_mean), at the level of the prior."""
    inputs = []
    for samples in fixture.noisy:
        log_mel = FRONT.log_mel(samples)
        distortion = ParticleFilter().estimate_stationary(log_mel, fixture.prior)
        inputs.append((log_mel - distortion.channel, distortion.noise - distortion.channel))
    return inputs


def time_filter(run_filter, inputs, *, repeats):
    """Return the CPU time in microseconds per frame."""
    rng = np.random.Generator(np.random.SFC64(0))
    frame_count = sum(len(log_mel) for log_mel, _ in inputs)
    return measure_microseconds(
        lambda: [run_filter(*arguments, rng) for arguments in inputs], frame_count, repeats=repeats
    )


def compare_with_peers(fixture):
    """Yield (task, noisetrack's time, peer, peer's time), in microseconds per frame."""
    inputs = prepare_inputs(fixture)
    for name, exact in LIKELIHOODS.items():
        run_noisetrack, run_oracle = create_filters(fixture, exact=exact)
        noisetrack_time = time_filter(run_noisetrack, inputs, repeats=5)
        oracle_time = time_filter(run_oracle, inputs[:3], repeats=2)
        yield f"Filter, {name}", noisetrack_time, "plain NumPy", oracle_time


def measure_wer(fixture, run_filter, inputs, *, seed):
    """Return the word error rate in percent after compensation by `run_filter`."""
    rng = np.random.default_rng(seed)
    model = fixture.recognizer
    utterances = [compute_cmn_features(to_float32(run_filter(*arguments, rng))) for arguments in inputs]
    hypotheses = [model.words(model.best_path(features, DecoderWeights(70)).states) for features in utterances]
    return 100 * count_errors(fixture.transcripts, hypotheses).sum() / sum(map(len, fixture.transcripts))


def print_wer_table(fixture):
    inputs = prepare_inputs(fixture)
    print("| Likelihood | Filter | Seeds | Mean WER (%) | Lowest | Highest |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")
    for name, exact in LIKELIHOODS.items():
        run_noisetrack, run_oracle = create_filters(fixture, exact=exact)
        for label, run_filter, seed_count in (("noisetrack", run_noisetrack, 10), ("plain NumPy", run_oracle, 4)):
            wers = [measure_wer(fixture, run_filter, inputs, seed=seed) for seed in range(seed_count)]
            print(f"| {name} | {label} | {seed_count} | {np.mean(wers):.1f} | {min(wers):.1f} | {max(wers):.1f} |")


if __name__ == "__main__":
    print_wer_table(build_fixture(Path(sys.argv[1]), snr=5))
