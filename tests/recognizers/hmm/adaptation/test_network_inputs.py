import numpy as np
import pytest

from noisetrack._common.arrays import to_float32
from noisetrack.recognizers.hmm.adaptation.network_inputs import augment_utterance, compute_network_inputs


def test_inputs_do_not_depend_on_the_gain(rng):
    log_mel = to_float32(rng.normal(0, 2, (50, 16)))
    np.testing.assert_allclose(compute_network_inputs(log_mel + 9), compute_network_inputs(log_mel), atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_augmentation_keeps_each_label_on_its_frame(seed):
    alignment = np.repeat([0, 5, 6, 7, 2], [80, 20, 20, 20, 80])
    log_mel = to_float32(np.tile(np.where(alignment == 6, 12, 0)[:, None], 16))
    inputs, labels = augment_utterance(log_mel, alignment, np.geomspace(200, 4000, 16), np.random.default_rng(seed))
    np.testing.assert_array_equal(inputs[..., 0].max(axis=1) > 1, labels == 6)
    assert 50 <= np.isin(labels, [5, 6, 7]).sum() <= 71
    assert 4 <= np.isin(labels, [0, 2]).sum() <= 70
