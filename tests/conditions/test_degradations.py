import numpy as np
import pydantic
import pytest

from noisetrack.conditions.degradations import Clipping, PacketLoss


def test_clipping_limits_the_fraction_or_the_peak():
    rng = np.random.default_rng(0)
    samples = np.pad(rng.normal(0, 0.1, 1000), 9000).astype(np.float32)
    assert np.count_nonzero(Clipping(fraction=0.2).apply(samples, 8000, rng) != samples) == 200
    threshold = np.abs(samples).max() / 10
    clipped = Clipping(db_below_peak=20).apply(samples, 8000, rng)
    np.testing.assert_allclose(clipped, np.sign(samples) * np.minimum(np.abs(samples), threshold), rtol=1e-6)
    assert not Clipping(fraction=0.2).apply(samples[:99], 8000, rng).any()


@pytest.mark.parametrize(("burst_packets", "expected_length"), [(None, 1.25), (1, 1), (5, 5)])
def test_loss_rate_and_mean_burst_length(burst_packets, expected_length):
    is_lost = PacketLoss(0.2, burst_packets=burst_packets).draw_losses(40000, np.random.default_rng(0))
    assert is_lost.mean() == pytest.approx(0.2, abs=0.015)
    assert is_lost.sum() / np.sum(is_lost[1:] & ~is_lost[:-1]) == pytest.approx(expected_length, rel=0.06)


def test_whole_packets_are_zeroed_repeatably():
    samples = np.ones(8005, np.float32)
    first, second = (PacketLoss(0.3, packet_ms=10).apply(samples, 8000, np.random.default_rng(1)) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert len(first) == len(samples)
    assert set(first[:8000].reshape(-1, 80).sum(axis=1)) == {0, 80}


@pytest.mark.parametrize(
    ("settings_type", "settings", "message"),
    [
        (Clipping, {}, "exactly one"),
        (Clipping, {"fraction": 10}, "less than 1"),
        (PacketLoss, {"rate": 5}, "less than 1"),
        (PacketLoss, {"rate": 0.8, "burst_packets": 2}, "Raise burst_packets"),
    ],
)
def test_invalid_settings_are_refused(settings_type, settings, message):
    with pytest.raises(pydantic.ValidationError, match=message):
        pydantic.TypeAdapter(settings_type).validate_python(settings)
