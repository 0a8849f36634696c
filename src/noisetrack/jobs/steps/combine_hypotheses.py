"""Vote among several methods' hypotheses in one condition."""

from collections.abc import Sequence
from pathlib import Path

from noisetrack.data.speech import SpeechSet
from noisetrack.jobs.hypotheses import RunMetrics, read_hypotheses, write_hypotheses
from noisetrack.recognizers.voting import combine_by_voting
from noisetrack.text.normalizers import TextNormalizer


def combine_hypotheses(
    *,
    speech: Path,
    member_hypotheses: Sequence[Path],
    member_metrics: Sequence[Path],
    hypotheses: Path,
    metrics: Path,
    normalizer: TextNormalizer,
) -> None:
    """Members vote with the tokens that are scored, so that their letter case and punctuation do not split the vote."""
    utterances = SpeechSet(speech)
    tokenize = normalizer.detect_language(utterances.texts).tokenize
    separator = "" if normalizer.unit == "character" else " "
    winners = []
    for texts in zip(*map(read_hypotheses, member_hypotheses), strict=True):
        members_tokens = [tuple(tokenize(text)) for text in texts]
        tokens = tuple(combine_by_voting(members_tokens))
        # A member's own text is kept where it won, since normalizing twice can differ from normalizing once.
        winners.append(texts[members_tokens.index(tokens)] if tokens in members_tokens else separator.join(tokens))
    members = [RunMetrics.read(path) for path in member_metrics]
    costs = [member.real_time_factor for member in members if member.real_time_factor is not None]
    RunMetrics(
        real_time_factor=sum(costs) if len(costs) == len(members) else None,
        out_of_vocabulary_words=min(member.out_of_vocabulary_words for member in members),
    ).write(metrics)
    write_hypotheses(hypotheses, utterances, winners)
