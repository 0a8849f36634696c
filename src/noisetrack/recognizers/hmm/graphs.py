"""Networks built from a lexicon: a transcript's for training, and a language model's for decoding."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack.data.ngrams import END, START, Ngrams
from noisetrack.recognizers.hmm.lexicon import SILENCE, Lexicon
from noisetrack.recognizers.hmm.search.network import Network, NetworkBuilder

_LOG_HALF = math.log(0.5)

type _Endpoint = tuple[int, float]
"""A junction, and the log-probability of the arc that connects it to a word."""


class TranscriptGraph(NamedTuple):
    """A transcript's network over only the densities that it uses, so that no others need scoring."""

    densities: Array
    """The model's densities that the network uses, in ascending order."""
    network: Network
    """Its `densities` are indices into the array above."""


def _add_pause(builder: NetworkBuilder) -> tuple[int, int]:
    """Add an entry and an exit junction with any number of silences between them, and return both."""
    pause_entry = builder.add_junction()
    pause_exit = builder.add_junction()
    first_state, last_state = builder.add_chain(SILENCE)
    builder.add_arc(pause_entry, first_state, log_probability=_LOG_HALF)
    builder.add_arc(last_state, pause_entry)
    builder.add_arc(pause_entry, pause_exit, log_probability=_LOG_HALF)
    return pause_entry, pause_exit


def _add_word(
    builder: NetworkBuilder, lexicon: Lexicon, word: str, *, sources: Sequence[_Endpoint], target: _Endpoint
) -> None:
    """Add a chain for each pronunciation of `word`. The pronunciations are equally likely."""
    variants = lexicon.get_densities(word)
    target_junction, exit_score = target
    for densities in variants:
        first_state, last_state = builder.add_chain(densities, word=lexicon.word_indices[word])
        for source, score in sources:
            builder.add_arc(source, first_state, log_probability=score - math.log(len(variants)))
        builder.add_arc(last_state, target_junction, log_probability=exit_score)


def build_transcript_network(lexicon: Lexicon, words: Sequence[str]) -> Network:
    """Return the network of `words` in order, with optional silence before, between and after them."""
    builder = NetworkBuilder()
    _, source = _add_pause(builder)
    for word in words:
        pause_entry, pause_exit = _add_pause(builder)
        _add_word(builder, lexicon, word, sources=[(source, 0.0)], target=(pause_entry, 0.0))
        source = pause_exit
    return builder.build_network()


def build_transcript_graph(lexicon: Lexicon, words: Sequence[str]) -> TranscriptGraph:
    """Return the network of `words`, renumbered to the densities that it uses."""
    network = build_transcript_network(lexicon, words)
    densities, indices = np.unique(network.densities, return_inverse=True)
    return TranscriptGraph(densities, network._replace(densities=indices.astype(np.int32)))


def build_word_loop(lexicon: Lexicon, ngrams: Ngrams | None = None) -> Network:
    """Return the network of all sequences of words and silences. Without `ngrams`, words are equally likely.

    A word that has bigrams leads to a separate pause, which encodes it as the history. The other words lead
    to one common pause. As in other decoders, a path may back off even where a bigram exists.
    """
    builder = NetworkBuilder()
    ngrams = ngrams or Ngrams.create_uniform(lexicon.words)
    histories = {word: word if word in ngrams.bigrams else None for word in [START, *ngrams.words]}
    pauses = {history: _add_pause(builder) for history in dict.fromkeys(histories.values())}
    backoff_junction = builder.add_junction()
    end_junction = builder.add_junction()
    sources = {word: [(backoff_junction, score)] for word, score in ngrams.unigrams.items()}
    for history, (_, pause_exit) in pauses.items():
        builder.add_arc(pause_exit, backoff_junction, log_probability=ngrams.backoffs.get(history or "", 0.0))
        for word, score in ngrams.bigrams.get(history or "", {}).items():
            sources[word].append((pause_exit, score))
    for source, score in sources.pop(END):
        builder.add_arc(source, end_junction, log_probability=score)
    for word, word_sources in sources.items():
        backoff = 0.0 if histories[word] else ngrams.backoffs.get(word, 0.0)
        pause_entry, _ = pauses[histories[word]]
        _add_word(builder, lexicon, word, sources=word_sources, target=(pause_entry, backoff))
    return builder.build_network()
