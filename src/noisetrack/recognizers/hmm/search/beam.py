"""The Viterbi search with beam pruning, for networks too large to score completely in each frame."""

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._kernels.numerics import inline, kernel
from noisetrack.recognizers.hmm.search.network import Network
from noisetrack.recognizers.hmm.search.viterbi import BestPath, DecoderWeights, Transitions, compute_transitions

DEFAULT_BEAM = 150.0
"""In nats, for a network that is too large for the exact search."""
MAX_ACTIVE_STATES = 4000
"""States kept per frame. It bounds time and memory where noise gives all words similar scores."""
_RARE_WORD_COST = 12.0
"""The language model's cost of a rare word, in nats."""


def find_pruned_path(
    network: Network,
    loop_probabilities: Array,
    emissions: Array,
    weights: DecoderWeights,
    *,
    beam: float,
    must_end: bool = True,
) -> BestPath:
    """Like `find_best_path`, but prune paths that are below the best by `beam` nats plus the cost of a word."""
    beam_width = beam + abs(weights.word_penalty) + weights.language_scale * _RARE_WORD_COST
    transitions = compute_transitions(network, loop_probabilities, weights)
    arc_offsets = network.compute_arc_offsets()
    return BestPath(*_run_beam_search(network, transitions, arc_offsets, emissions, beam_width, must_end))


@inline
def _relax_node(
    node: int, score: float, token: int, node_scores: Array, node_tokens: Array, active_nodes: Array, count: int
) -> int:
    """Record `score` and its source `token` if they are the best for `node`. Return the new count of `active_nodes`."""
    if score > node_scores[node]:
        if node_scores[node] == -np.inf:
            active_nodes[count] = node
            count += 1
        node_scores[node] = score
        node_tokens[node] = token
    return count


@kernel
def _run_beam_search(
    network: Network, transitions: Transitions, arc_offsets: Array, emissions: Array, beam_width: float, must_end: bool
) -> tuple[float, Array]:
    """Token passing. A token is a state in one frame, with the index of its predecessor.

    The latest frame's tokens are those from `first_token` to `token_count`, and `token_scores` holds only theirs.
    """
    frame_count = len(emissions)
    state_count = len(network.densities)
    max_active = min(MAX_ACTIVE_STATES, state_count)
    token_states = np.empty(frame_count * max_active, np.int32)
    token_predecessors = np.empty(frame_count * max_active, np.int32)
    token_scores = np.empty(max_active)
    node_scores = np.full(network.node_count, -np.inf)
    node_tokens = np.empty(network.node_count, np.int32)
    active_nodes = np.empty(network.node_count, np.int32)
    active_scores = np.empty(network.node_count)
    count = _relax_node(state_count, 0.0, -1, node_scores, node_tokens, active_nodes, 0)
    first_token = 0
    token_count = 0
    beam_threshold = -np.inf
    for t in range(frame_count + 1):
        # Propagate the tokens out of their states, and then through the junctions.
        for token in range(first_token, token_count):
            state = token_states[token]
            token_score = token_scores[token - first_token]
            score = token_score + transitions.loops[state]
            count = _relax_node(state, score, token, node_scores, node_tokens, active_nodes, count)
            if network.has_successor[state]:
                score = token_score + transitions.advances[state]
                count = _relax_node(state + 1, score, token, node_scores, node_tokens, active_nodes, count)
            for arc in range(arc_offsets[state], arc_offsets[state + 1]):
                target = np.int32(network.targets[arc])
                score = token_score + transitions.arcs[arc]
                count = _relax_node(target, score, token, node_scores, node_tokens, active_nodes, count)
        for junction in range(state_count, network.node_count):
            if node_scores[junction] > -np.inf:
                source_token = node_tokens[junction]
                for arc in range(arc_offsets[junction], arc_offsets[junction + 1]):
                    target = np.int32(network.targets[arc])
                    score = node_scores[junction] + transitions.arcs[arc]
                    if score > beam_threshold or target >= state_count:
                        count = _relax_node(target, score, source_token, node_scores, node_tokens, active_nodes, count)
        if t == frame_count:
            break

        # Add the emissions, prune, and create a token for each remaining state.
        for index in range(count):
            node = active_nodes[index]
            if node < state_count:
                active_scores[index] = node_scores[node] + emissions[t, network.densities[node]]
            else:
                active_scores[index] = -np.inf
            node_scores[node] = -np.inf
        beam_threshold = active_scores[:count].max() - beam_width
        threshold = beam_threshold
        if count > max_active and (active_scores[:count] > threshold).sum() > max_active:
            threshold = np.partition(active_scores[:count], count - max_active)[count - max_active]
        first_token = token_count
        for index in range(count):
            if active_scores[index] >= threshold and token_count - first_token < max_active:
                token_states[token_count] = active_nodes[index]
                token_predecessors[token_count] = node_tokens[active_nodes[index]]
                token_scores[token_count - first_token] = active_scores[index]
                token_count += 1
        count = 0

    reaches_end = must_end and node_scores[-1] > -np.inf
    best_index = np.argmax(token_scores[: token_count - first_token])
    path_token = node_tokens[-1] if reaches_end else first_token + best_index
    path = np.empty(frame_count, np.int32)
    for t in range(frame_count - 1, -1, -1):
        path[t] = token_states[path_token]
        path_token = token_predecessors[path_token]
    return (node_scores[-1] if reaches_end else token_scores[best_index]), path
