"""The best path through a network (Leiner, Eq. 12), for log-likelihoods from any source."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._kernels.numerics import find_maximum, inline, kernel
from noisetrack.recognizers.hmm.search.network import NO_WORD, Network


@dataclass(frozen=True)
class DecoderWeights:
    """The weights of the language model relative to the acoustic log-likelihood."""

    word_penalty: float = 0.0
    """Subtracted for each word, in nats."""
    language_scale: float = 1.0
    """Multiplies the log-probabilities of the network's arcs."""


class BestPath(NamedTuple):
    """The result of a Viterbi search."""

    score: float
    """The sum of the path's log-likelihoods and transition scores, in nats."""
    states: Array
    """(frames,) the network's state at each frame."""


class Transitions(NamedTuple):
    """A network's transition scores, in nats, for one model and one set of decoder weights."""

    loops: Array
    """(states,) self-loops."""
    advances: Array
    """(states,) transitions to the next state; -inf at the end of a chain."""
    arcs: Array
    """(arcs,)"""


def compute_transitions(network: Network, loop_probabilities: Array, weights: DecoderWeights) -> Transitions:
    """Combine the (densities,) self-loop probabilities with the network's weighted arcs."""
    state_count = len(network.densities)
    exit_scores = np.zeros(network.node_count)
    exit_scores[:state_count] = np.log1p(-loop_probabilities).take(network.densities)
    entry_scores = np.zeros(network.node_count)
    entry_scores[:state_count] = -weights.word_penalty * (network.words != NO_WORD)
    language_scores = weights.language_scale * network.log_probabilities
    return Transitions(
        loops=np.log(loop_probabilities).take(network.densities),
        advances=np.where(network.has_successor, exit_scores[:state_count], -np.inf),
        arcs=exit_scores[network.sources] + language_scores + entry_scores[network.targets],
    )


def find_best_path(
    network: Network, loop_probabilities: Array, emissions: Array, weights: DecoderWeights, *, must_end: bool = True
) -> BestPath:
    """Run the exact Viterbi search on `emissions`, the (frames, densities) log-likelihoods.

    `loop_probabilities` is (densities,). With `must_end`, the path stops at the network's last junction,
    unless the utterance is too short for any such path.
    """
    transitions = compute_transitions(network, loop_probabilities, weights)
    # Narrow types halve the memory traffic, which bounds the search's speed.
    emissions = np.ascontiguousarray(emissions, np.result_type(emissions, np.float32))
    transitions = Transitions(*(scores.astype(emissions.dtype) for scores in transitions))
    index_type = np.promote_types(np.min_scalar_type(network.node_count), np.uint16)
    backpointers = np.empty((len(emissions) + 1, network.node_count), index_type)
    return BestPath(*_run_viterbi(network, transitions, emissions, backpointers, must_end))


@inline
def propagate_scores(
    network: Network, transitions: Transitions, state_scores: Array, node_scores: Array, backpointers: Array
) -> None:
    """Write each node's best score after one transition to `node_scores`, and its source state to `backpointers`.

    `state_scores` is (states,), and both outputs are (nodes,). On entry, the junctions in `node_scores`
    must hold -inf, or the initial score where a path starts.
    """
    state_count = len(state_scores)
    node_scores[0] = state_scores[0] + transitions.loops[0]
    backpointers[0] = 0
    # Views shifted by one state let the compiler vectorize the loop.
    next_state_scores = state_scores[1:]
    next_loops = transitions.loops[1:]
    next_node_scores = node_scores[1:]
    next_backpointers = backpointers[1:]
    for state in range(state_count - 1):
        loop_score = next_state_scores[state] + next_loops[state]
        advance_score = state_scores[state] + transitions.advances[state]
        next_node_scores[state] = max(loop_score, advance_score)
        next_backpointers[state] = state + (loop_score >= advance_score)
    for arc, source in enumerate(network.sources):
        target = network.targets[arc]
        candidate = transitions.arcs[arc] + (state_scores[source] if source < state_count else node_scores[source])
        if candidate > node_scores[target]:
            node_scores[target] = candidate
            backpointers[target] = source if source < state_count else backpointers[source]


@kernel
def _run_viterbi(
    network: Network, transitions: Transitions, emissions: Array, backpointers: Array, must_end: bool
) -> tuple[float, Array]:
    frame_count = len(emissions)
    state_count = len(network.densities)
    state_scores = np.full(state_count, -np.inf, emissions.dtype)
    node_scores = np.full(network.node_count, -np.inf, emissions.dtype)
    node_scores[state_count] = 0.0
    frame_emissions = np.empty(emissions.shape[1], emissions.dtype)
    total_offset = 0.0
    for t in range(frame_count):
        offset = find_maximum(emissions[t])  # Keeps the scores small, for float32's precision.
        total_offset += offset
        for density in range(len(frame_emissions)):
            frame_emissions[density] = emissions[t, density] - offset
        propagate_scores(network, transitions, state_scores, node_scores, backpointers[t])
        for state in range(state_count):
            state_scores[state] = node_scores[state] + frame_emissions[np.uint32(network.densities[state])]
        for junction in range(state_count, network.node_count):
            node_scores[junction] = -np.inf
    propagate_scores(network, transitions, state_scores, node_scores, backpointers[frame_count])

    reaches_end = must_end and node_scores[-1] > -np.inf
    path = np.empty(frame_count, np.int32)
    path[-1] = backpointers[frame_count, -1] if reaches_end else np.argmax(state_scores)
    for t in range(frame_count - 1, 0, -1):
        path[t - 1] = backpointers[t, path[t]]
    return total_offset + (node_scores[-1] if reaches_end else state_scores.max()), path
