"""The forward-backward algorithm on scaled probabilities, which needs no log or exp per state.

Scaling can underflow on noisy speech. The backward pass bounds the probability that was lost,
and the log-domain algorithm takes over wherever that bound is not negligible.
"""

import math

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._kernels.numerics import exp, f32, find_maximum, inline, kernel
from noisetrack.recognizers.hmm.search.forward_backward import Posteriors, compute_posteriors
from noisetrack.recognizers.hmm.search.network import Network
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights

_MIN_FORWARD = 1e-150
"""Smaller forward probabilities are dropped, and so are smaller backward ones."""
_MAX_BACKWARD = 1e140
"""Up to this, a dropped forward probability had a posterior under 1e-10."""
_MIN_POSTERIOR = 1e-8


def estimate_posteriors(network: Network, loop_probabilities: Array, emissions: Array) -> Posteriors:
    """Return `compute_posteriors` under the default weights, several times faster for float32 `emissions`.

    A float32 emission that is more than 174 nats below its frame's best is raised to that level.
    """
    if emissions.dtype == f32:
        loops = loop_probabilities[network.densities]
        posteriors = Posteriors(*_run_scaled_forward_backward(network, loops, emissions))
        if posteriors.log_likelihood > -np.inf:
            return posteriors
    return compute_posteriors(network, loop_probabilities, emissions, DecoderWeights())


@inline
def _convert_to_likelihoods(emissions: Array) -> tuple[Array, float]:
    """Return the (frames, densities) likelihoods relative to each frame's best, and the sum of the bests' logs."""
    likelihoods = np.empty(emissions.shape)
    log_scale = 0.0
    for t in range(len(emissions)):
        maximum = find_maximum(emissions[t])
        log_scale += maximum
        for density in range(emissions.shape[1]):
            root = np.float64(exp(f32(0.5) * (emissions[t, density] - maximum)))  # Squared, for twice the range.
            likelihoods[t, density] = root * root
    return likelihoods, log_scale


@kernel
def _run_scaled_forward_backward(network: Network, loops: Array, emissions: Array) -> tuple[float, Array, Array]:
    """The log-likelihood is -inf if no path reaches the end, or if scaling may have dropped a likely one."""
    frame_count = len(emissions)
    densities = network.densities
    sources = network.sources
    targets = network.targets
    state_count = len(densities)
    occupancy = np.zeros(emissions.shape, emissions.dtype)
    loop_counts = np.zeros(emissions.shape[1])
    advances = (1 - loops) * network.has_successor
    arcs = np.exp(network.log_probabilities)
    exit_arc_count = np.searchsorted(sources, state_count)  # The arcs that leave states come first.
    for arc in range(exit_arc_count):
        arcs[arc] *= 1 - loops[sources[arc]]
    likelihoods, log_likelihood = _convert_to_likelihoods(emissions)

    forward = np.empty((frame_count + 1, state_count))  # Frame t is in row t + 1, which sums to 1.
    forward[0] = 0
    gains = np.empty(frame_count)
    nodes = np.zeros(network.node_count)
    nodes[state_count] = 1
    for t in range(frame_count + 1):
        nodes[0] = forward[t, 0] * loops[0]
        for state in range(state_count - 1):
            nodes[state + 1] = forward[t, state + 1] * loops[state + 1] + forward[t, state] * advances[state]
        for arc in range(exit_arc_count):
            nodes[targets[arc]] += arcs[arc] * forward[t, sources[arc]]
        for arc in range(exit_arc_count, len(arcs)):
            nodes[targets[np.uint32(arc)]] += arcs[np.uint32(arc)] * nodes[sources[np.uint32(arc)]]
        if t == frame_count:
            break
        total = 0.0
        for state in range(state_count):
            nodes[state] *= likelihoods[t, np.uint32(densities[state])]
            total += nodes[state]
        gain = 1 / total
        for state in range(state_count):
            probability = nodes[state] * gain
            forward[t + 1, state] = probability if probability > _MIN_FORWARD else 0.0
        nodes[state_count:] = 0
        gains[t] = gain
        log_likelihood += math.log(total)
    if not nodes[-1] > _MIN_FORWARD:
        return -np.inf, occupancy, loop_counts
    log_likelihood += math.log(nodes[-1])

    # Now `nodes` holds the scaled probability of the remaining frames from the entry into a node.
    end_gain = 1 / nodes[-1]
    nodes[:] = 0
    nodes[-1] = end_gain
    backward = np.empty(state_count)
    for t in range(frame_count - 1, -1, -1):
        for arc in range(len(arcs) - 1, exit_arc_count - 1, -1):
            nodes[sources[np.uint32(arc)]] += arcs[np.uint32(arc)] * nodes[targets[np.uint32(arc)]]
        for state in range(state_count):
            backward[state] = loops[state] * nodes[state] + advances[state] * nodes[state + 1]
        for arc in range(exit_arc_count):
            backward[sources[arc]] += arcs[arc] * nodes[targets[arc]]
        if find_maximum(backward) > _MAX_BACKWARD:
            return -np.inf, occupancy, loop_counts
        gain = gains[t]
        for state in range(state_count):
            density = np.uint32(densities[state])
            posterior = forward[t + 1, state] * backward[state]
            if posterior > _MIN_POSTERIOR:
                occupancy[t, density] += posterior
                loop_counts[density] += forward[t + 1, state] * loops[state] * nodes[state]
            probability = backward[state] * (gain * likelihoods[t, density])
            nodes[state] = probability if probability > _MIN_FORWARD else 0.0
        nodes[state_count:] = 0
    return log_likelihood, occupancy, loop_counts
