import pytest

from noisetrack.recognizers.voting import combine_by_voting


@pytest.mark.parametrize(
    ("hypotheses", "expected"),
    [
        (["a b c", "a x c", "y b c"], "a b c"),
        (["x b c", "a y c", "a b z"], "a b c"),
        (["a c", "a b c", "a b c d"], "a b c"),
        (["a", "b"], "a"),
        (["a", "", ""], ""),
    ],
)
def test_voting_selects_majority_word_per_slot(hypotheses, expected):
    assert combine_by_voting([hypothesis.split() for hypothesis in hypotheses]) == tuple(expected.split())
