"""Tokenize and align the utterances of a `TranscriptPair`."""

from collections.abc import Iterator, Sequence
from typing import Literal

from noisetrack.errors import InputError
from noisetrack.scoring.alignment import Alignment, align_with_equal_costs
from noisetrack.scoring.transcript_pairs import TranscriptPair
from noisetrack.scoring.word_graph import WordGraph, build_linear_graph, has_markup, parse_word_graph
from noisetrack.text.normalizers import Tokenizer
lazy from noisetrack.scoring import sclite_costs  # It imports numba, which takes longer than most scoring.

MAX_TOKENS = 100_000
"""In one utterance, since the time of an alignment grows with the square of its length."""


def align_transcripts(
    pair: TranscriptPair, utterance_ids: Sequence[str], tokenize: Tokenizer, *, costs: Literal["equal", "sclite"]
) -> dict[str, Alignment]:
    """Return the alignments in the order of `utterance_ids`. A missing hypothesis is an empty one.

    An utterance with sclite's markup always has sclite's costs, since they decide which words its reference has.
    """
    graph_ids = list(utterance_ids) if costs == "sclite" else _find_ids_with_markup(pair, utterance_ids)
    if not graph_ids:
        return _align_plain_texts(pair, utterance_ids, tokenize)
    plain_ids = list(set(utterance_ids).difference(graph_ids))
    graph_alignments = sclite_costs.align_with_sclite_costs(_build_graphs(pair, graph_ids, tokenize))
    alignments = _align_plain_texts(pair, plain_ids, tokenize) | dict(zip(graph_ids, graph_alignments, strict=True))
    return {utterance_id: alignments[utterance_id] for utterance_id in utterance_ids}


def _find_ids_with_markup(pair: TranscriptPair, utterance_ids: Sequence[str]) -> list[str]:
    marked_ids = set()
    for texts, is_nist in ((pair.references, pair.reference_is_nist), (pair.hypotheses, pair.hypothesis_is_nist)):
        if has_markup("\n".join(texts.values()), is_nist=is_nist):
            marked_ids |= {utterance_id for utterance_id, text in texts.items() if has_markup(text, is_nist=is_nist)}
    return list(filter(marked_ids.__contains__, utterance_ids))


def _align_plain_texts(pair: TranscriptPair, utterance_ids: Sequence[str], tokenize: Tokenizer) -> dict[str, Alignment]:
    references = []
    hypotheses = []
    for utterance_id in utterance_ids:
        reference_text = pair.references[utterance_id]
        hypothesis_text = pair.hypotheses.get(utterance_id, "")
        reference = tokenize(reference_text)
        hypothesis = reference if hypothesis_text == reference_text else tokenize(hypothesis_text)
        if len(reference) > MAX_TOKENS or len(hypothesis) > MAX_TOKENS:
            raise _create_length_error(utterance_id, MAX_TOKENS)
        references.append(reference)
        hypotheses.append(hypothesis)
    return dict(zip(utterance_ids, align_with_equal_costs(references, hypotheses), strict=True))


def _build_graphs(
    pair: TranscriptPair, utterance_ids: Sequence[str], tokenize: Tokenizer
) -> Iterator[tuple[WordGraph, WordGraph]]:
    def build_graph(utterance_id: str, text: str, *, is_nist: bool, side: str) -> WordGraph:
        if has_markup(text, is_nist=is_nist):
            graph = parse_word_graph(text, tokenize, origin=f"The {side} of '{utterance_id}'")
        else:
            graph = build_linear_graph(tokenize(text))
        if len(graph.tokens) - 1 > sclite_costs.MAX_TOKENS:
            raise _create_length_error(utterance_id, sclite_costs.MAX_TOKENS)
        return graph

    for utterance_id in utterance_ids:
        reference_text = pair.references[utterance_id]
        hypothesis_text = pair.hypotheses.get(utterance_id, "")
        yield (
            build_graph(utterance_id, reference_text, is_nist=pair.reference_is_nist, side="reference"),
            build_graph(utterance_id, hypothesis_text, is_nist=pair.hypothesis_is_nist, side="hypothesis"),
        )


def _create_length_error(utterance_id: str, limit: int) -> InputError:
    return InputError(
        f"The utterance '{utterance_id}' is over the limit of {limit} words or characters. Split it into shorter ones."
    )
