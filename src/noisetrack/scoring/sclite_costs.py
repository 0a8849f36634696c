"""Alignment of two word graphs, with the costs and the tie-breaking of NIST's sclite."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, batched, chain, count

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._kernels.numerics import kernel
from noisetrack.scoring.alignment import DELETION, INSERTION, SUBSTITUTION, Alignment
from noisetrack.scoring.word_graph import EMPTY, JOIN, WORD, WordGraph

MAX_TOKENS = 10_000
"""In one utterance. The search stores a byte for each pair of tokens."""

_BATCH_SIZE = 1000
_SUBSTITUTION_COST = 4000
_GAP_COSTS = (3000, 2000, 1)
"""Of skipping a WORD, an OPTIONAL_WORD and an EMPTY state. All costs are sclite's, times 1000."""
_INFINITE_COST = 1 << 30
_DIAGONAL, _REFERENCE_STEP, _HYPOTHESIS_STEP, _REFERENCE_BRANCH, _HYPOTHESIS_BRANCH = range(5)
"""Moves. A STEP comes from a state's first predecessor, and a BRANCH from its second."""
_TYPE, _PREDECESSOR, _SECOND_PREDECESSOR, _TOKEN_CODE = range(4)


def align_with_sclite_costs(pairs: Iterable[tuple[WordGraph, WordGraph]]) -> Iterator[Alignment]:
    """Yield the alignment of each (reference, hypothesis) along its best paths.

    As with `sclite -D`, an optional word that is skipped counts as a correct reference word.
    """
    for batch in batched(pairs, _BATCH_SIZE, strict=False):
        states = _pack_graphs(list(chain.from_iterable(batch)))
        start = 0
        for reference, hypothesis in batch:
            middle = start + len(reference.tokens)
            end = middle + len(hypothesis.tokens)
            moves = _compute_moves(states[start:middle], states[middle:end])
            path = _trace_path(moves, states[start:middle], states[middle:end])
            yield _build_alignment(path.tolist(), reference, hypothesis)
            start = end


def _pack_graphs(graphs: Sequence[WordGraph]) -> Array:
    """Return all states as a (states, 4) array: type, predecessor, second predecessor and token code."""
    tokens = list(chain.from_iterable(graph.tokens for graph in graphs))
    token_codes = dict(zip(tokens, count()))
    state_counts = [len(graph.tokens) for graph in graphs]
    offsets = [0, *accumulate(state_counts[:-1])]
    states = np.empty((len(tokens), 4), np.int64)
    states[:, _TYPE] = WORD
    states[:, _PREDECESSOR] = np.arange(len(tokens)) - np.repeat(offsets, state_counts) - 1
    states[:, _SECOND_PREDECESSOR] = states[:, _PREDECESSOR]
    states[:, _TOKEN_CODE] = list(map(token_codes.__getitem__, tokens))
    rows = [offset + state for offset, graph in zip(offsets, graphs, strict=True) for state in graph.special_states]
    states[rows, :_TOKEN_CODE] = [fields for graph in graphs for fields in graph.special_states.values()]
    return states


def _build_alignment(path: list[list[int]], reference: WordGraph, hypothesis: WordGraph) -> Alignment:
    reference_tokens: list[str] = []
    hypothesis_tokens: list[str] = []
    edits = []
    for row, column in reversed(path):
        reference_token = reference.tokens[row]
        hypothesis_token = hypothesis.tokens[column]
        if reference_token != hypothesis_token:
            if not column and reference.is_optional(row):
                reference_token = hypothesis_token = f"({reference_token})"
            elif not row and hypothesis.is_optional(column):
                reference_token = hypothesis_token = f"({hypothesis_token})"
            else:
                error_type = SUBSTITUTION if row and column else DELETION if row else INSERTION
                edits.append((error_type, len(reference_tokens), len(hypothesis_tokens)))
        if reference_token:
            reference_tokens.append(reference_token)
        if hypothesis_token:
            hypothesis_tokens.append(hypothesis_token)
    return Alignment(tuple(reference_tokens), tuple(hypothesis_tokens), edits)


@kernel
def _compute_moves(reference: Array, hypothesis: Array) -> Array:
    """Return the (reference states, hypothesis states) array of the best move into each pair of states."""
    # Costs are kept in a ring buffer, only as far back as a predecessor can be.
    ring_size = 1
    for row in range(len(reference)):
        ring_size = max(ring_size, row + 1 - min(reference[row, _PREDECESSOR], reference[row, _SECOND_PREDECESSOR]))
    costs = np.zeros((ring_size, len(hypothesis)), np.int32)
    moves = np.zeros((len(reference), len(hypothesis)), np.uint8)
    for row in range(len(reference)):
        reference_type = reference[row, _TYPE]
        current = costs[row % ring_size]
        previous = costs[reference[row, _PREDECESSOR] % ring_size]
        second_previous = costs[reference[row, _SECOND_PREDECESSOR] % ring_size]
        for column in range(0 if row else 1, len(hypothesis)):
            hypothesis_type = hypothesis[column, _TYPE]
            previous_column = hypothesis[column, _PREDECESSOR]
            # The strict comparisons break ties: the first alternative; then substitution, insertion, deletion.
            cost, move = _INFINITE_COST, _DIAGONAL
            if reference_type == JOIN:
                cost, move = previous[column], _REFERENCE_STEP
                if second_previous[column] < cost:
                    cost, move = second_previous[column], _REFERENCE_BRANCH
            elif hypothesis_type == JOIN:
                cost, move = current[previous_column], _HYPOTHESIS_STEP
                if current[hypothesis[column, _SECOND_PREDECESSOR]] < cost:
                    cost, move = current[hypothesis[column, _SECOND_PREDECESSOR]], _HYPOTHESIS_BRANCH
            else:
                if reference_type != EMPTY and hypothesis_type != EMPTY:
                    differs = reference[row, _TOKEN_CODE] != hypothesis[column, _TOKEN_CODE]
                    cost = previous[previous_column] + _SUBSTITUTION_COST * differs
                if column and current[previous_column] + _GAP_COSTS[hypothesis_type] < cost:
                    cost, move = current[previous_column] + _GAP_COSTS[hypothesis_type], _HYPOTHESIS_STEP
                if row and previous[column] + _GAP_COSTS[reference_type] < cost:
                    cost, move = previous[column] + _GAP_COSTS[reference_type], _REFERENCE_STEP
            current[column] = cost
            moves[row, column] = move
    return moves


@kernel
def _trace_path(moves: Array, reference: Array, hypothesis: Array) -> Array:
    """Return the (steps, 2) states of the best path from its end. A side that does not advance has state 0."""
    row = len(reference) - 1
    column = len(hypothesis) - 1
    path = np.zeros((row + column, 2), np.int64)
    step_count = 0
    while row or column:
        move = moves[row, column]
        if move != _HYPOTHESIS_STEP and move != _HYPOTHESIS_BRANCH:
            path[step_count, 0] = row
            row = reference[row, _SECOND_PREDECESSOR if move == _REFERENCE_BRANCH else _PREDECESSOR]
        if move != _REFERENCE_STEP and move != _REFERENCE_BRANCH:
            path[step_count, 1] = column
            column = hypothesis[column, _SECOND_PREDECESSOR if move == _HYPOTHESIS_BRANCH else _PREDECESSOR]
        step_count += 1
    return path[:step_count]
