"""Count the transcripts that loop, and the words that are recognized where there is no speech."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from noisetrack._common.formatting import format_count

LOOPED_UTTERANCES = "looped_utterances"
WORDS_WITHOUT_SPEECH = "words_without_speech"
_MIN_REPEAT_COUNT = 3
_MAX_PHRASE_LENGTH = 40
_MIN_EXCESS_LENGTH = 8
"""By how many tokens a hypothesis's repetition must exceed the reference's."""
_LISTED_METHOD_COUNT = 5

type Tokens = tuple[str, ...]


def diagnose_transcripts(references: Sequence[Tokens], hypotheses: Sequence[Tokens]) -> dict[str, int]:
    """Return the two counts for one condition."""
    pairs = list(zip(references, hypotheses, strict=True))
    return {
        LOOPED_UTTERANCES: sum(is_looped(reference, hypothesis) for reference, hypothesis in pairs),
        WORDS_WITHOUT_SPEECH: sum(len(hypothesis) for reference, hypothesis in pairs if not reference),
    }


def is_looped(reference: Tokens, hypothesis: Tokens) -> bool:
    if len(hypothesis) < _MIN_EXCESS_LENGTH or (length := _measure_repetition(hypothesis)) < _MIN_EXCESS_LENGTH:
        return False
    return length - _measure_repetition(reference) >= _MIN_EXCESS_LENGTH


@lru_cache(maxsize=10_000)
def _measure_repetition(tokens: Tokens) -> int:
    """Return the length of the longest span in which one phrase occurs at least 3 times in a row."""
    longest = 0
    for period in range(1, min(len(tokens) // _MIN_REPEAT_COUNT, _MAX_PHRASE_LENGTH) + 1):
        length = period
        for token, earlier_token in zip(tokens[period:], tokens, strict=False):
            length = length + 1 if token == earlier_token else period
            if length >= _MIN_REPEAT_COUNT * period:
                longest = max(longest, length)
    return longest


def list_diagnostic_notices(totals: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    """`totals` has each method's counts over all conditions."""
    for measure, unit, message in (
        (LOOPED_UTTERANCES, "transcript", "Some transcripts loop, repeating a phrase, and all their words are scored"),
        (WORDS_WITHOUT_SPEECH, "word", "Words were recognized in recordings with no speech"),
    ):
        counts = sorted(((count[measure], name) for name, count in totals.items()), key=lambda item: -item[0])
        items = [f"{format_count(count, unit)} of {name}" for count, name in counts if count]
        if items:
            more = ", and more" if len(items) > _LISTED_METHOD_COUNT else ""
            yield f"{message}: {', '.join(items[:_LISTED_METHOD_COUNT])}{more}. See diagnostics.csv."
