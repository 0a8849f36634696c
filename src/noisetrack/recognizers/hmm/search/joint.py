"""Varga and Moore's Viterbi search over pairs of a speech state and a noise state (Leiner, Eq. 13)."""

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._kernels.numerics import kernel
from noisetrack.recognizers.hmm.search.network import Network
from noisetrack.recognizers.hmm.search.viterbi import (
    BestPath,
    DecoderWeights,
    Transitions,
    compute_transitions,
    propagate_scores,
)


def find_joint_path(
    network: Network, loop_probabilities: Array, noise_transitions: Array, emissions: Array, weights: DecoderWeights
) -> tuple[BestPath, Array]:
    """Return the speech's best path and the (frames,) noise states on it.

    `emissions` holds (noise states, frames, densities) log-likelihoods. `noise_transitions` holds
    (noise states + 1, noise states) log-probabilities, whose last row is the initial distribution.
    """
    transitions = compute_transitions(network, loop_probabilities, weights)
    score, speech_path, noise_path = _run_joint_viterbi(network, transitions, noise_transitions, emissions)
    return BestPath(score, speech_path), noise_path


@kernel
def _run_joint_viterbi(
    network: Network, transitions: Transitions, noise_transitions: Array, emissions: Array
) -> tuple[float, Array, Array]:
    """The chains are independent, so maximize over the previous noise state and then over the speech state."""
    noise_state_count, frame_count, _ = emissions.shape
    state_count = len(network.densities)
    backpointers = np.empty((frame_count + 1, noise_state_count, network.node_count), np.uint32)
    lattice = np.full((frame_count + 1, noise_state_count, state_count), -np.inf)  # Frame t is in row t + 1.
    state_scores = np.empty(state_count)
    node_scores = np.empty(network.node_count)
    for t in range(frame_count):
        for noise_state in range(noise_state_count):
            state_scores[:] = -np.inf
            for previous_noise_state in range(noise_state_count):
                previous = lattice[t, previous_noise_state]
                noise_score = noise_transitions[previous_noise_state, noise_state]
                for state in range(state_count):
                    state_scores[state] = max(state_scores[state], previous[state] + noise_score)
            node_scores[state_count:] = -np.inf
            node_scores[state_count] = -np.inf if t else noise_transitions[noise_state_count, noise_state]
            propagate_scores(network, transitions, state_scores, node_scores, backpointers[t, noise_state])
            current = lattice[t + 1, noise_state]
            for state in range(state_count):
                current[state] = node_scores[state] + emissions[noise_state, t, np.uint32(network.densities[state])]

    for state in range(state_count):
        state_scores[state] = lattice[frame_count, :, state].max()
    node_scores[state_count:] = -np.inf
    propagate_scores(network, transitions, state_scores, node_scores, backpointers[frame_count, 0])
    reaches_end = node_scores[-1] > -np.inf
    speech_path = np.empty(frame_count, np.int32)
    noise_path = np.empty(frame_count, np.int32)
    speech_path[-1] = backpointers[frame_count, 0, -1] if reaches_end else np.argmax(state_scores)
    noise_path[-1] = np.argmax(lattice[frame_count, :, speech_path[-1]])
    for t in range(frame_count - 1, 0, -1):
        speech_path[t - 1] = backpointers[t, noise_path[t], speech_path[t]]
        noise_scores = noise_transitions[:noise_state_count, noise_path[t]]
        noise_path[t - 1] = np.argmax(lattice[t, :, speech_path[t - 1]] + noise_scores)
    return (node_scores[-1] if reaches_end else state_scores.max()), speech_path, noise_path
