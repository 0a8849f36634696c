"""The best paths for many decoder weights at once, which is what tuning needs."""

from collections.abc import Callable, Sequence
from itertools import batched, groupby
from operator import attrgetter

import numpy as np

from noisetrack._common.arrays import Array, to_float32
from noisetrack._kernels.integer_lanes import pack_mask
from noisetrack._kernels.lanes import LANE_COUNT, fill_lanes, load_lanes, store_lanes
from noisetrack._kernels.numerics import f32, find_maximum, inline, kernel
from noisetrack.recognizers.hmm.search.network import NO_WORD, Network
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights, compute_transitions

type _Words = tuple[str, ...]


def bisect_penalties(decode: Callable[[DecoderWeights], _Words], weight_grid: Sequence[DecoderWeights]) -> list[_Words]:
    """Return `decode(weights)` for each of `weight_grid`, where `decode` returns the words of the best path.

    A path's score is linear in the word penalty, so a path that is best at two penalties is best between them.
    """
    hypotheses: dict[DecoderWeights, _Words] = {}

    def decode_range(row: Sequence[DecoderWeights]) -> None:
        for weights in (row[0], row[-1]):
            if weights not in hypotheses:
                hypotheses[weights] = decode(weights)
        if hypotheses[row[0]] == hypotheses[row[-1]]:
            hypotheses.update(dict.fromkeys(row, hypotheses[row[0]]))
        elif len(row) > 2:
            decode_range(row[: len(row) // 2 + 1])
            decode_range(row[len(row) // 2 :])

    ordered_grid = sorted(weight_grid, key=attrgetter("language_scale", "word_penalty"))
    for _, row in groupby(ordered_grid, attrgetter("language_scale")):
        decode_range(list(row))
    return [hypotheses[weights] for weights in weight_grid]


def find_best_words(
    network: Network,
    loop_probabilities: Array,
    emissions: Array,
    weight_grid: Sequence[DecoderWeights],
    *,
    must_end: bool = True,
) -> list[list[int]]:
    """Return the word indices on the path of `find_best_path` for each of `weight_grid`, one per SIMD lane.

    It takes 4 bytes for each frame and each state or arc.
    """
    transitions = compute_transitions(network, loop_probabilities, DecoderWeights())
    starts_word = np.zeros(network.node_count)
    starts_word[: len(network.words)] = network.words != NO_WORD
    arc_terms = to_float32([transitions.arcs, network.log_probabilities, starts_word[network.targets]])
    incoming_arcs = np.argsort(network.targets, kind="stable")
    incoming_offsets = np.searchsorted(network.targets[incoming_arcs], np.arange(network.node_count + 1))
    word_sequences = []
    for batch in batched(weight_grid, LANE_COUNT, strict=False):
        lane_weights = np.zeros((2, LANE_COUNT), f32)
        lane_weights[0, : len(batch)] = [weights.language_scale - 1 for weights in batch]
        lane_weights[1, : len(batch)] = [weights.word_penalty for weights in batch]
        decisions, last_scores = _run_lane_viterbi(
            network,
            to_float32(transitions.loops),
            to_float32(transitions.advances),
            arc_terms,
            lane_weights,
            to_float32(emissions),
        )
        for lane in range(len(batch)):
            reaches_end = must_end and last_scores[-1, lane] > -np.inf
            last_node = network.node_count - 1 if reaches_end else last_scores[: len(network.densities), lane].argmax()
            words = _trace_words(network, incoming_arcs, incoming_offsets, decisions, lane, int(last_node))
            word_sequences.append(words.tolist())
    return word_sequences


@inline
def _compute_arc_score(arc_terms: Array, arc: int, lane_weights: Array) -> Array:
    language_score = arc_terms[1, arc] * load_lanes(lane_weights, 0, 0)
    return arc_terms[0, arc] + language_score - arc_terms[2, arc] * load_lanes(lane_weights, 1, 0)


@kernel
def _run_lane_viterbi(
    network: Network, loops: Array, advances: Array, arc_terms: Array, lane_weights: Array, emissions: Array
) -> tuple[Array, Array]:
    """Return the (frames + 1, states + arcs) decisions, and the (nodes, lanes) scores after the last frame.

    A decision has a bit per lane. A state's is set if it was entered, and an arc's if it was the best so far into its
    target. The rows of `arc_terms` are the scores under the default weights, the language model's log-probabilities and
    the word counts. Those of `lane_weights` are the language scales less 1, and the word penalties.
    """
    frame_count = len(emissions)
    state_count = len(network.densities)
    decisions = np.empty((frame_count + 1, state_count + len(network.sources)), np.uint32)
    scores = np.full((network.node_count, LANE_COUNT), -np.inf, f32)
    scores[state_count] = 0

    # Arcs into a state are collected in its entry's row, so that the states can be updated in place.
    entry_rows = np.empty(state_count, np.uint32)
    entry_count = 0
    for state in range(state_count):
        if state == 0 or not network.has_successor[state - 1]:
            entry_count += 1
        entry_rows[state] = entry_count - 1
    entry_scores = np.full((entry_count, LANE_COUNT), -np.inf, f32)

    for t in range(frame_count + 1):
        for arc in range(len(network.sources)):
            target = network.targets[arc]
            score = load_lanes(scores, network.sources[arc], 0) + _compute_arc_score(arc_terms, arc, lane_weights)
            if target < state_count:
                previous_best = load_lanes(entry_scores, entry_rows[target], 0)
                store_lanes(entry_scores, entry_rows[target], 0, max(score, previous_best))
            else:
                previous_best = load_lanes(scores, target, 0)
                store_lanes(scores, target, 0, max(score, previous_best))
            decisions[t, state_count + arc] = pack_mask(score > previous_best)
        if t == frame_count:
            break

        offset = find_maximum(emissions[t])  # Keeps the scores small, for float32's precision.
        incoming = fill_lanes(-np.inf)
        is_entry = True
        for state in range(state_count):
            if is_entry:
                incoming = load_lanes(entry_scores, entry_rows[state], 0)
                store_lanes(entry_scores, entry_rows[state], 0, -np.inf)
            score = load_lanes(scores, state, 0)
            loop_score = score + loops[state]
            decisions[t, state] = pack_mask(incoming > loop_score)
            emission = emissions[t, np.uint32(network.densities[state])] - offset
            store_lanes(scores, state, 0, max(incoming, loop_score) + emission)
            incoming = score + advances[state]
            is_entry = not network.has_successor[state]
        for junction in range(state_count, network.node_count):
            store_lanes(scores, junction, 0, -np.inf)
    return decisions, scores


@kernel
def _trace_words(
    network: Network, incoming_arcs: Array, incoming_offsets: Array, decisions: Array, lane: int, last_node: int
) -> Array:
    """Return the word indices on the best path of `lane` to `last_node`."""
    state_count = len(network.densities)
    words = np.empty(len(decisions), np.int32)
    word_count = 0
    node = last_node
    t = len(decisions) - (2 if node < state_count else 1)
    while t >= 0:
        if node < state_count and not (decisions[t, node] >> lane) & 1:
            t -= 1
            continue
        if node < state_count and network.words[node] != NO_WORD:
            words[word_count] = network.words[node]
            word_count += 1
        source = node - 1 if node < state_count else -1
        for arc in incoming_arcs[incoming_offsets[node] : incoming_offsets[node + 1]]:
            if (decisions[t, state_count + arc] >> lane) & 1:
                source = int(np.int64(network.sources[arc]))
        node = source
        if node < 0:  # The path's start.
            break
        if node < state_count:
            t -= 1
    return words[:word_count][::-1]
