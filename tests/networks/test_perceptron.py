import subprocess
import sys

import numpy as np

from noisetrack._common.arrays import to_float32
from noisetrack.networks.perceptron import Perceptron, Schedule, train_perceptron


def test_perceptron_learns_a_nonlinear_function(rng):
    inputs = to_float32(5 + 20 * rng.standard_normal((8000, 2)))
    targets = np.abs(inputs[:, :1] - inputs[:, 1:])
    network = train_perceptron([(inputs, targets)] * 4, Schedule(hidden=(32,), epochs=4, seed=1, batch=32))
    assert np.mean((network(inputs) - targets) ** 2) < 0.03 * targets.var()


def test_training_is_determined_by_seed(rng):
    inputs = to_float32(rng.standard_normal((100, 3)))

    def train_and_predict(seed):
        network = train_perceptron([(inputs, inputs**2)] * 2, Schedule(hidden=(8,), epochs=2, seed=seed))
        return Perceptron.from_arrays(network.to_arrays())(inputs)

    np.testing.assert_array_equal(train_and_predict(1), train_and_predict(1))
    assert not np.allclose(train_and_predict(1), train_and_predict(2))


def test_inference_does_not_import_jax():
    script = """
import sys
import numpy as np
from noisetrack.networks.perceptron import Perceptron
Perceptron([np.eye(2)], [np.zeros(2)])(np.ones((1, 2)))
assert "jax" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
