"""The search graph: emitting states, connected directly or through non-emitting junctions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array

NO_WORD = -1


class Network(NamedTuple):
    """The nodes are the emitting states and then the junctions. An arc between junctions leads to a higher index.

    Paths run from the first junction to the last. A state takes its self-loop with its density's probability.
    Otherwise it advances to the next state or, at the end of its chain, along an arc. The network holds no trained
    parameter, so it remains valid after re-estimation.
    """

    densities: Array
    """(states,) the output density of each state."""
    words: Array
    """(states,) the index of the word that starts on entering the state, or NO_WORD."""
    has_successor: Array
    """(states,) whether the next state is in the same chain."""
    sources: Array
    """(arcs,) source nodes, in ascending order."""
    targets: Array
    """(arcs,) target nodes."""
    log_probabilities: Array
    """(arcs,)"""
    node_count: int

    def find_word_starts(self, states: Array) -> list[tuple[int, int]]:
        """Return (word index, first frame) for each word on a path of (frames,) states."""
        states = np.asarray(states)
        starts_word = self.words[states] != NO_WORD
        starts_word[1:] &= states[1:] != states[:-1]
        starts = np.flatnonzero(starts_word)
        return list(zip(self.words[states[starts]].tolist(), starts.tolist(), strict=True))

    def compute_arc_offsets(self) -> Array:
        """Return (nodes + 1,) offsets: the arcs that leave node n are those from offsets[n] to offsets[n + 1]."""
        return np.searchsorted(self.sources, np.arange(self.node_count + 1, dtype=np.uint32))


class NetworkBuilder:
    """Collects nodes and arcs. Junctions have negative handles until `build_network` numbers them after the states."""

    def __init__(self) -> None:
        self._densities: list[int] = []
        self._words: list[int] = []
        self._has_successor: list[bool] = []
        self._arcs: list[tuple[int, int, float]] = []
        self._junction_count = 0

    def add_junction(self) -> int:
        """Add a non-emitting node, and return its handle."""
        self._junction_count += 1
        return -self._junction_count

    def add_chain(self, densities: Sequence[int], *, word: int = NO_WORD) -> tuple[int, int]:
        """Add a left-to-right state for each density, and return the first and the last state."""
        first_state = len(self._densities)
        self._densities += densities
        self._words += [word] + [NO_WORD] * (len(densities) - 1)
        self._has_successor += [True] * (len(densities) - 1) + [False]
        return first_state, len(self._densities) - 1

    def add_arc(self, source: int, target: int, *, log_probability: float = 0.0) -> None:
        """Connect two nodes, each a state or a junction's handle."""
        if target < 0 and source <= target:
            raise ValueError(f"target junction {target} must be added after source junction {source}")
        self._arcs.append((source, target, log_probability))

    def build_network(self) -> Network:
        state_count = len(self._densities)
        arcs = np.array(self._arcs)
        handles = arcs[:, :2]
        endpoints = np.where(handles < 0, state_count - 1 - handles, handles).astype(np.int32)
        order = np.argsort(endpoints[:, 0], kind="stable")
        return Network(
            densities=np.array(self._densities, np.int32),
            words=np.array(self._words, np.int32),
            has_successor=np.array(self._has_successor),
            sources=endpoints[order, 0].astype(np.uint32),
            targets=endpoints[order, 1].astype(np.uint32),
            log_probabilities=arcs[order, 2],
            node_count=state_count + self._junction_count,
        )


def compute_start_probabilities(network: Network) -> Array:
    """Return the (states,) probabilities of the first frame's state, given that the path emits a frame."""
    state_count = len(network.densities)
    arc_offsets = network.compute_arc_offsets()
    probabilities = np.zeros(network.node_count)
    probabilities[state_count] = 1.0
    for junction in range(state_count, network.node_count):
        if probabilities[junction]:
            arcs = slice(arc_offsets[junction], arc_offsets[junction + 1])
            arc_probabilities = probabilities[junction] * np.exp(network.log_probabilities[arcs])
            np.add.at(probabilities, network.targets[arcs], arc_probabilities)
    return probabilities[:state_count] / probabilities[:state_count].sum()


def compute_transition_matrix(network: Network, loop_probabilities: Array) -> Array:
    """Return the (states, states) transition matrix, from the (densities,) self-loop probabilities."""
    state_count = len(network.densities)
    junction_count = network.node_count - state_count
    states = slice(None, state_count)
    junctions = slice(state_count, None)
    arcs = np.diag(np.pad(network.has_successor, (0, junction_count - 1)).astype(float), 1)
    np.add.at(arcs, (network.sources, network.targets), np.exp(network.log_probabilities))
    junction_to_state = np.linalg.solve(np.eye(junction_count) - arcs[junctions, junctions], arcs[junctions, states])
    exit_probabilities = arcs[states, states] + arcs[states, junctions] @ junction_to_state
    loops = loop_probabilities[network.densities]
    return np.diag(loops) + (1 - loops)[:, None] * exit_probabilities
