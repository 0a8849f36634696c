from types import SimpleNamespace

import numpy as np

from noisetrack._common.arrays import to_float32
from noisetrack.compensation.mapping import LinearMapping, NeuralMapping
from noisetrack.stages import UtteranceFeatures


def measure_residual(mapping, corrupt, rng, *, has_noise=True):
    """Train `mapping` to invert `corrupt`, and return the standard deviation of its error on held-out frames."""
    train_frames, test_frames = to_float32(rng.standard_normal((2, 20_000, 3)))
    training_data = SimpleNamespace(
        has_noise=has_noise,
        context=SimpleNamespace(seed=1),
        draw_batches=lambda copy: [[0]],
        load_clean=lambda: [UtteranceFeatures("a", None, train_frames)],
        mix_noisy=lambda copy: [UtteranceFeatures("a", None, to_float32(corrupt(train_frames)))],
    )
    map_features = mapping.prepare(SimpleNamespace(parameters={mapping: mapping.fit_parameters(training_data)}))
    return np.std(map_features(to_float32(corrupt(test_frames))) - test_frames)


def test_linear_mapping_inverts_affine_corruption(rng):
    matrix = np.eye(3) + 0.3 * rng.standard_normal((3, 3))
    assert measure_residual(LinearMapping(context=1), lambda x: x @ matrix + 1, rng) < 0.01


def test_neural_mapping_outperforms_linear_on_nonlinear_corruption(rng):
    def apply_softplus(x):
        return np.logaddexp(2 * x, 0)

    neural_residual = measure_residual(NeuralMapping(context=0, hidden=(64, 64), copies=6), apply_softplus, rng)
    linear_residual = measure_residual(LinearMapping(context=0), apply_softplus, rng)
    assert neural_residual < 0.6 * linear_residual


def test_mapping_is_identity_without_training_noise(rng):
    assert measure_residual(NeuralMapping(), lambda x: x, rng, has_noise=False) == 0
