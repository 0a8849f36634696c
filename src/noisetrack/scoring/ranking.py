"""The ranking rule of the report, `noisetrack compare` and a run's final table."""

from bisect import bisect_left
from collections.abc import Container, Mapping


def rank_by_wer[Key](wers: Mapping[Key, float], *, excluded: Container[Key] = ()) -> dict[Key, int | None]:
    """Return each key's rank from 1, in ascending order of WER. Equal WERs share a rank.

    Keys in `excluded`, such as upper bounds, come last and have the rank None.
    """
    rounded_wers = {key: round(wer, 9) for key, wer in wers.items()}  # The order of a sum must not break a tie.
    ranked_wers = sorted(wer for key, wer in rounded_wers.items() if key not in excluded)
    keys = sorted(wers, key=lambda key: (key in excluded, rounded_wers[key]))
    return {key: None if key in excluded else bisect_left(ranked_wers, rounded_wers[key]) + 1 for key in keys}
