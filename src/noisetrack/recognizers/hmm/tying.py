"""States of context-dependent units, tied by decision trees (Young, Odell and Woodland 1994).

The questions are sets of acoustically similar units, found by clustering, so no phonetic table is needed.
"""

import heapq
from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage

from noisetrack._common.arrays import Array
from noisetrack.recognizers.hmm.lexicon import SILENCE_STATES, Tying

_MIN_LEAF_FRAMES = 60


class _Leaf(NamedTuple):
    """A leaf of a tree with its best split. In a heap, the leaf with the largest gain comes first."""

    negative_gain: float
    creation_index: int
    state: int
    members: Array
    """The indices of the leaf's contexts."""
    answers: Array
    """(members,) each context's answer to the best question."""


def compute_cluster_log_likelihood(totals: Array, min_variances: Array) -> Array:
    """Return the log-likelihood of frames under their maximum-likelihood Gaussian, up to a constant per frame.

    `totals` holds (..., 2 features + 1) sums of [x, x^2, 1], and `min_variances` is (features,).
    """
    counts = totals[..., -1:]
    means, squares = np.split(totals[..., :-1] / np.maximum(counts, 1e-9), 2, axis=-1)
    variances = np.maximum(squares - means**2, min_variances)
    return -0.5 * (counts * (np.log(variances) + (squares - means**2) / variances)).sum(axis=-1)


def _generate_questions(totals: Array, min_variances: Array, boundary_count: int) -> Array:
    """Return (questions, units + boundaries) memberships, from (units, states, 2 features + 1) sums."""
    unit_count, state_count, _ = totals.shape
    symbol_count = unit_count + boundary_count
    means = totals[..., : len(min_variances)] / np.maximum(totals[..., -1:], 1e-9) / np.sqrt(min_variances)
    questions = [*np.eye(symbol_count, dtype=bool), np.arange(symbol_count) >= unit_count]
    for state in range(state_count if unit_count > 1 else 0):
        clusters = questions[:unit_count]
        for first, second, *_ in linkage(means[:, state], "ward").astype(int):
            clusters.append(clusters[first] | clusters[second])
        questions += clusters[unit_count:]
    return np.unique(questions, axis=0)


def tie_states(contexts: Mapping[str, list[int]], totals: Array, min_variances: Array, *, leaf_count: int) -> Tying:
    """Grow a tree for each state of each unit, by the split of largest gain, up to `leaf_count` leaves in total.

    `totals` holds the (densities, 2 features + 1) sums of [x, x^2, 1] for the densities in `contexts`.
    A context with no frames is assigned to a leaf by the questions, like any other.
    """
    names = list(contexts)
    totals = totals[list(contexts.values())]
    state_count = totals.shape[1]
    units = sorted({name.split(" ")[1] for name in names})
    boundaries = sorted({name.split(" ")[0] for name in names} - set(units))
    symbol_indices = {symbol: index for index, symbol in enumerate([*units, *boundaries])}
    left, centre, right = np.transpose([[symbol_indices[symbol] for symbol in name.split(" ")] for name in names])
    unit_totals = np.array([totals[centre == unit].sum(axis=0) for unit in range(len(units))])
    questions = _generate_questions(unit_totals, min_variances, len(boundaries))
    answers = np.vstack([questions[:, left], questions[:, right]])
    heap: list[_Leaf] = []
    creation_indices = count()

    def push_leaf(state: int, members: Array) -> None:
        member_totals = totals[members, state]
        child_totals = np.stack([answers[:, members] @ member_totals, ~answers[:, members] @ member_totals])
        parent_score = compute_cluster_log_likelihood(member_totals.sum(axis=0), min_variances)
        gains = compute_cluster_log_likelihood(child_totals, min_variances).sum(axis=0) - parent_score
        gains[child_totals[..., -1].min(axis=0) < _MIN_LEAF_FRAMES] = 0
        leaf = _Leaf(-gains.max(), next(creation_indices), state, members, answers[gains.argmax(), members])
        heapq.heappush(heap, leaf)

    for unit in range(len(units)):
        for state in range(state_count):
            push_leaf(state, np.flatnonzero(centre == unit))
    while len(heap) < leaf_count and heap[0].negative_gain < 0:
        leaf = heapq.heappop(heap)
        push_leaf(leaf.state, leaf.members[leaf.answers])
        push_leaf(leaf.state, leaf.members[~leaf.answers])

    tying: Tying = defaultdict(lambda: [0] * state_count)
    for density, leaf in enumerate(sorted(heap, key=lambda leaf: leaf.creation_index), SILENCE_STATES):
        for member in leaf.members:
            tying[names[member]][leaf.state] = density
    return dict(tying)
