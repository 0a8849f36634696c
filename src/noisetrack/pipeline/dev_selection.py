"""Choose how much of the dev speech each tuning condition decodes."""

from collections.abc import Sequence
from itertools import accumulate, chain, takewhile, zip_longest

from noisetrack.data.speech import SpeechSet, group_by_speaker

_AUDIO_FRACTION = 0.6
_MIN_SECONDS = 300
_MAX_SECONDS = 600


def compute_tuning_seconds(total_seconds: float) -> float:
    """Return about how much is decoded of `total_seconds`, the dev audio of all tuning conditions."""
    return min(max(_AUDIO_FRACTION * total_seconds, _MIN_SECONDS), _MAX_SECONDS, total_seconds)


def select_dev_batches(speech: SpeechSet, rate: int, condition_count: int) -> list[list[Sequence[int]]]:
    """Return each condition's speaker batches, as indices into `speech`.

    Together they hold about 60% of all conditions' audio, but at least 300 s if there is that much and at most 600 s.
    The batches take turns, so that speakers and conditions are evenly covered. Only the dev speech decides the result.
    """
    total_seconds = condition_count * sum(speech.lengths) / rate
    batches = list(speech.split_by_speaker(rate))
    if total_seconds <= _MIN_SECONDS:
        return [batches] * condition_count
    condition_samples = rate * compute_tuning_seconds(total_seconds) / condition_count
    # Each condition must be able to afford a batch, and two speakers' if there are several.
    batch_samples = condition_samples / min(len(set(speech.speakers)), 2)
    batches = _interleave_speakers(speech, batches)

    selections = []
    batch_number = 0
    surplus_samples = 0.0
    for _ in range(condition_count):
        selection: list[Sequence[int]] = []
        surplus_samples += condition_samples
        while len(selection) < len(batches) and (surplus_samples > 0 or not selection):
            cycle, position = divmod(batch_number, len(batches))
            batch = _limit_batch(speech, batches[position], max_samples=batch_samples, cycle=cycle)
            selection.append(batch)
            surplus_samples -= sum(speech.lengths[index] for index in batch)
            batch_number += 1
        selections.append(selection)
    return selections


def _interleave_speakers(speech: SpeechSet, batches: Sequence[Sequence[int]]) -> list[Sequence[int]]:
    """Return every speaker's first batch, then every speaker's second, and so on."""
    positions = group_by_speaker([speech.speakers[batch[0]] for batch in batches]).values()
    return [batches[position] for position in chain(*zip_longest(*positions)) if position is not None]


def _limit_batch(speech: SpeechSet, batch: Sequence[int], *, max_samples: float, cycle: int) -> Sequence[int]:
    """Return as many utterances of `batch` as fit in `max_samples`, at least one. Each `cycle` has the next ones."""
    totals = accumulate(speech.lengths[index] for index in batch)
    count = max(len(list(takewhile(lambda total: total <= max_samples, totals))), 1)
    return [batch[(cycle * count + offset) % len(batch)] for offset in range(count)]
