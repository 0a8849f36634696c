"""Gradient descent with JAX and Optax. Only training imports this module."""

import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import optax

from noisetrack._common.arrays import Array

# A job has one CPU thread, and its result must not depend on the core count. XLA reads these on first use.
os.environ["PJRT_NPROC"] = "1"
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_cpu_enable_async_dispatch", False)

type Network = Callable[[Any, Any], Any]
"""Maps the parameters and a batch of inputs to the outputs."""


class Optimizer:
    """Holds a network's parameters, as any nesting of arrays, and the state of their `update_rule`."""

    def __init__(
        self, parameters: Any, compute_loss: Callable[[Any, Any, Any], Any], update_rule: optax.GradientTransformation
    ) -> None:
        def update_parameters(parameters: Any, state: Any, inputs: Any, targets: Any, learning_rate: float) -> Any:
            steps, state = update_rule.update(jax.grad(compute_loss)(parameters, inputs, targets), state, parameters)
            return optax.tree.add_scale(parameters, learning_rate, steps), state

        self._parameters = jax.device_put(parameters)
        self._state = jax.jit(update_rule.init)(self._parameters)
        self._update_parameters = jax.jit(update_parameters)

    def train_batch(self, inputs: Array, targets: Array, *, learning_rate: float) -> None:
        self._parameters, self._state = self._update_parameters(
            self._parameters, self._state, inputs, targets, learning_rate
        )

    def get_parameters(self) -> Any:
        """Return a copy of the parameters as NumPy arrays."""
        return jax.tree.map(np.array, self._parameters)


def create_regression_optimizer(network: Network, parameters: Any) -> Optimizer:
    """Return Adam on the half squared error of (examples, outputs) targets."""

    def compute_loss(parameters: Any, inputs: Any, targets: Any) -> Any:
        return optax.l2_loss(network(parameters, inputs), targets).sum(axis=1).mean()

    return Optimizer(parameters, compute_loss, optax.adam(1.0))


def create_classification_optimizer(network: Network, parameters: Any, *, weight_decay: float) -> Optimizer:
    """Return Muon on the cross-entropy of (..., classes) logits, each with several labels in (..., labels).

    Muon orthogonalizes each matrix's step, and reaches Adam's loss in fewer steps and in less time.
    """

    def compute_loss(parameters: Any, inputs: Any, labels: Any) -> Any:
        return -jax.numpy.take_along_axis(jax.nn.log_softmax(network(parameters, inputs)), labels, axis=-1).mean()

    muon = optax.contrib.muon(
        1.0, ns_steps=3, preconditioning="aol", beta=0.9, adam_b2=0.98, weight_decay=weight_decay, consistent_rms=0.2
    )
    return Optimizer(parameters, compute_loss, muon)
