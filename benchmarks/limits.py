"""Compare the throughput of the emissions and of the particle filter with the processor's arithmetic peak."""

import numpy as np
import particle_filter
from fixture import FRONT, compute_cmn_features, measure_microseconds, time_per_frame

# Operation counts of the polynomials in _kernels/numerics.py.
LOG_OPERATIONS = 16
COARSE_LOG_OPERATIONS = 3
EXP_OPERATIONS = 15


def measure_peak_throughput():
    """Return operations per microsecond in a large float32 matrix product, which saturates the FMA units."""
    matrix = np.ones((2048, 2048), np.float32)
    return 2 * 2048**3 / measure_microseconds(lambda: matrix @ matrix, 1)


def count_filter_operations(*, band_count=32, particle_count=25, candidate_count=64, gaussian_count=256):
    """Return the operations per frame, excluding Eq. 21, whose cost varies by frame."""
    pair_count = particle_count * candidate_count
    scoring = band_count * (gaussian_count + pair_count) * (COARSE_LOG_OPERATIONS + 5)
    posteriors = pair_count * (EXP_OPERATIONS + 4)
    # Eq. 1, a normal quantile, the Cholesky product and the power.
    drawing = band_count * particle_count * (2 * band_count + LOG_OPERATIONS + 16 + band_count + EXP_OPERATIONS)
    return scoring + posteriors + drawing


def format_table(fixture):
    """Yield the lines of a Markdown table."""
    peak_throughput = measure_peak_throughput()
    gaussians = fixture.recognizer.gaussians_
    features = [compute_cmn_features(FRONT.log_mel(samples)) for samples in fixture.noisy]
    emission_operations = gaussians.weights.size * (2 * (2 * gaussians.means.shape[2] + 1) + EXP_OPERATIONS + 3)
    emission_time = time_per_frame(gaussians.log_likelihoods, features)
    run_filter, _ = particle_filter.create_filters(fixture, exact=False)
    filter_time = particle_filter.time_filter(run_filter, particle_filter.prepare_inputs(fixture), repeats=5)
    yield "| Work | Operations a frame | µs a frame | GFLOP/s | Of the limit |\n| --- | ---: | ---: | ---: | ---: |"
    yield f"| The limit: a large float32 matrix product | | | {peak_throughput / 1e3:.0f} | |"
    for name, operations, time in (
        ("Emissions", emission_operations, emission_time),
        ("Filter, Taylor likelihood", count_filter_operations(), filter_time),
    ):
        throughput = operations / time
        yield f"| {name} | {operations:,} | {time:.1f} | {throughput / 1e3:.0f} | {throughput / peak_throughput:.0%} |"
