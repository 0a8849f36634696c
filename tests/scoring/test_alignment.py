import jiwer
from hypothesis import given, settings
from hypothesis import strategies as st

from noisetrack.scoring.alignment import align_with_equal_costs
from noisetrack.scoring.sclite_costs import align_with_sclite_costs
from noisetrack.scoring.wer import count_errors
from noisetrack.scoring.word_graph import build_linear_graph

token_sequences = st.lists(st.sampled_from(["a", "b", "cd"]), max_size=9).map(tuple)


@settings(max_examples=100)
@given(token_sequences, token_sequences)
def test_alignment_positions_reproduce_both_sides(reference, hypothesis):
    graphs = build_linear_graph(reference), build_linear_graph(hypothesis)
    for alignment in (*align_with_equal_costs([reference], [hypothesis]), *align_with_sclite_costs([graphs])):
        positions = list(alignment.iterate_positions())
        assert tuple(position[0] for position in positions if position[0]) == reference
        assert tuple(position[1] for position in positions if position[1]) == hypothesis
        assert all((first == second) == (not error_type) for first, second, error_type in positions)


@settings(max_examples=100)
@given(token_sequences, token_sequences)
def test_count_errors_matches_jiwer_totals(reference, hypothesis):
    expected = jiwer.process_words(" ".join(reference), " ".join(hypothesis))
    counts = count_errors([reference], [hypothesis])
    assert counts.tolist() == [[expected.substitutions, expected.deletions, expected.insertions]]


def test_count_errors_accepts_no_utterances():
    assert count_errors([], []).shape == (0, 3)
