import numpy as np
import pytest

from noisetrack.data.wandering_noise import WanderingNoise
from noisetrack.features.spectrum import DECIBELS_PER_NAT, FrontEnd
from noisetrack.noise_estimation.level_dynamics import measure_level_dynamics

FRONT_END = FrontEnd()


@pytest.mark.parametrize(("time_constant", "depth"), [(0.1, 3), (1, 6)])
def test_level_and_colour_have_the_set_statistics(time_constant, depth):
    log_mel = FRONT_END.log_mel(WanderingNoise(time_constant, depth).generate(FRONT_END.rate, seed=1))
    dynamics = measure_level_dynamics(log_mel)
    assert dynamics.time_constant == pytest.approx(time_constant, rel=0.3)
    assert dynamics.depth == pytest.approx(depth, rel=0.15)
    # The difference of two bands' own processes, of depth / 2 each. Lag 3 excludes the frames' jitter.
    tilt = DECIBELS_PER_NAT * (log_mel[:, :7].mean(axis=1) - log_mel[:, -7:].mean(axis=1))
    expected_covariance = depth**2 / 2 * np.exp(-0.03 / time_constant)
    assert np.cov(tilt[3:], tilt[:-3])[0, 1] == pytest.approx(expected_covariance, rel=0.3)


def test_stationary_noise_has_no_depth(rng):
    assert measure_level_dynamics(FRONT_END.log_mel(0.1 * rng.standard_normal(240_000))).depth < 0.2
