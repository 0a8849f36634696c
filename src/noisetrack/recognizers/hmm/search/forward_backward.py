"""The forward-backward algorithm on a network, in the log domain."""

import math
from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._kernels.numerics import inline, kernel
from noisetrack.recognizers.hmm.search.network import Network
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights, Transitions, compute_transitions

_MIN_LOG_POSTERIOR = -18.0
"""A posterior below e^-18 does not change float32 statistics."""
_INTERVALS_PER_NAT = 32
_KNOTS = np.add.outer(np.arange(1 - _MIN_LOG_POSTERIOR * _INTERVALS_PER_NAT), [0, 0.5, 1])
_LOG_ADD_TABLE = np.logaddexp(0, -_KNOTS / _INTERVALS_PER_NAT) @ np.array([[1, -3, 2], [0, 4, -4], [0, -1, 2]])
"""Piecewise quadratic coefficients of log(1 + exp(-x)), within 3e-8. It is several times faster than exp and log."""


class Posteriors(NamedTuple):
    """The result of the forward-backward algorithm."""

    log_likelihood: float
    """-inf if the utterance is too short for the network. The arrays are then zero."""
    occupancy: Array
    """(frames, densities) posterior probabilities."""
    loop_counts: Array
    """(densities,) expected numbers of self-loop transitions."""


def compute_posteriors(
    network: Network, loop_probabilities: Array, emissions: Array, weights: DecoderWeights, *, must_end: bool = True
) -> Posteriors:
    """Sum over all paths, for (densities,) `loop_probabilities` and (frames, densities) log-likelihoods.

    With `must_end`, only paths that stop at the network's last junction count.
    """
    transitions = compute_transitions(network, loop_probabilities, weights)
    return Posteriors(*_run_forward_backward(network, transitions, emissions, must_end))


@inline
def _add_logs(a: float, b: float) -> float:
    """Return log(exp(a) + exp(b))."""
    larger = max(a, b)
    smaller = min(a, b)
    if not smaller > larger + _MIN_LOG_POSTERIOR:
        return larger
    position = (larger - smaller) * _INTERVALS_PER_NAT
    coefficients = _LOG_ADD_TABLE[np.uint32(position)]
    offset = position - np.uint32(position)
    return larger + coefficients[0] + offset * (coefficients[1] + offset * coefficients[2])


@kernel
def _run_forward_backward(
    network: Network, transitions: Transitions, emissions: Array, must_end: bool
) -> tuple[float, Array, Array]:
    frame_count = len(emissions)
    densities = network.densities
    state_count = len(densities)
    occupancy = np.zeros(emissions.shape, emissions.dtype)
    loop_counts = np.zeros(emissions.shape[1])

    forward = np.full((frame_count + 2, network.node_count), -np.inf)  # Frame t is in row t + 1.
    forward[1, state_count] = 0.0
    for t in range(frame_count + 1):
        previous = forward[t]
        current = forward[t + 1]
        advance_score = -np.inf
        for state in range(state_count):
            current[state] = _add_logs(previous[state] + transitions.loops[state], advance_score)
            advance_score = previous[state] + transitions.advances[state]
        for arc, source in enumerate(network.sources):
            target = network.targets[arc]
            source_score = (previous if source < state_count else current)[source]
            current[target] = _add_logs(current[target], transitions.arcs[arc] + source_score)
        for state in range(state_count if t < frame_count else 0):
            current[state] += emissions[t, densities[state]]

    log_likelihood = forward[-1, -1] if must_end else -np.inf
    for state in range(0 if must_end else state_count):
        log_likelihood = _add_logs(log_likelihood, forward[frame_count, state])
    if log_likelihood == -np.inf:
        return log_likelihood, occupancy, loop_counts

    # `backward` scores the remaining frames from the entry into a node. States of negligible posterior are pruned.
    backward = np.full(network.node_count, -np.inf)
    backward[-1] = 0.0 if must_end else -np.inf
    exit_scores = np.empty(state_count)
    for t in range(frame_count - 1, -1, -1):
        for state in range(state_count):
            exit_scores[state] = (
                transitions.advances[state] + backward[state + 1] if must_end or t < frame_count - 1 else 0.0
            )
        for arc in range(len(transitions.arcs) - 1, -1, -1):
            source = network.sources[arc]
            scores = exit_scores if source < state_count else backward
            scores[source] = _add_logs(scores[source], transitions.arcs[arc] + backward[network.targets[arc]])
        backward[state_count:] = -np.inf
        for state in range(state_count):
            loop_score = transitions.loops[state] + backward[state]
            normalized_forward = forward[t + 1, state] - log_likelihood
            backward[state] = -np.inf
            if max(exit_scores[state], loop_score) + normalized_forward > _MIN_LOG_POSTERIOR:
                score = _add_logs(exit_scores[state], loop_score)
                density = densities[state]
                occupancy[t, density] += math.exp(score + normalized_forward)
                loop_counts[density] += math.exp(loop_score + normalized_forward)
                backward[state] = score + emissions[t, density]
    return log_likelihood, occupancy, loop_counts
