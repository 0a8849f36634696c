from collections import Counter
from types import SimpleNamespace

import pytest

from noisetrack.data.speech import SpeechSet
from noisetrack.pipeline import tuning
from noisetrack.pipeline.dev_selection import select_dev_batches
from noisetrack.recognizers.hmm.stages import Trial
from noisetrack.recognizers.interface import DevSet

RATE = 8000


def create_speech(speaker_count, utterances_per_speaker, *, seconds=3):
    speech = SpeechSet.__new__(SpeechSet)
    speech.speakers = [f"s{speaker}" for speaker in range(speaker_count) for _ in range(utterances_per_speaker)]
    speech.lengths = [seconds * RATE] * len(speech.speakers)
    return speech


def test_short_dev_speech_is_used_whole():
    speech = create_speech(4, 5)
    assert select_dev_batches(speech, RATE, 5) == [list(speech.split_by_speaker(RATE))] * 5


@pytest.mark.parametrize(
    ("speaker_count", "utterances_per_speaker", "condition_count", "expected_seconds"),
    [(6, 10, 5, 540), (1, 2000, 5, 600), (3, 400, 5, 600), (500, 2, 5, 600), (8, 100, 1, 600)],
)
def test_long_dev_speech_is_capped_evenly(speaker_count, utterances_per_speaker, condition_count, expected_seconds):
    speech = create_speech(speaker_count, utterances_per_speaker)
    selections = select_dev_batches(speech, RATE, condition_count)
    indices = [[index for batch in batches for index in batch] for batches in selections]
    assert all(len({speech.speakers[index] for index in batch}) == 1 for batches in selections for batch in batches)
    assert all(len(set(set_indices)) == len(set_indices) for set_indices in indices)
    assert 3 * sum(map(len, indices)) == pytest.approx(expected_seconds, rel=0.1)
    assert 3 * min(map(len, indices)) >= 0.7 * expected_seconds / condition_count
    batch_counts = Counter(speech.speakers[batch[0]] for batches in selections for batch in batches)
    assert max(batch_counts.values()) - min(batch_counts.values()) <= 1


def test_every_condition_gets_an_utterance_longer_than_the_cap():
    assert select_dev_batches(create_speech(2, 1, seconds=500), RATE, 3) == [[[0]], [[1]], [[0]]]


@pytest.mark.parametrize("best_index", [(0, 0), (2, 5), (6, 3)])
def test_narrowed_grid_finds_best_weights(monkeypatch, best_index):
    """Each hypothesis is its own error count: the squared distance on the grid from `best_index`, plus 1."""
    error_counts = {
        tuning.FULL_GRID[row, column]: 1 + (row - best_index[0]) ** 2 + (column - best_index[1]) ** 2
        for row in range(7)
        for column in range(7)
    }
    context = SimpleNamespace(recognizer=SimpleNamespace(ngrams=SimpleNamespace(is_flat=False)))
    pipeline = SimpleNamespace(
        config=SimpleNamespace(search=True),
        context=context,
        create_trials=lambda batch: [Trial(None, None)],
        decode=lambda trial, weight_grid: [(str(error_counts[weights]),) for weights in weight_grid],
    )
    monkeypatch.setattr(tuning, "Pipeline", lambda *_: pipeline)
    dev_set = DevSet(context, lambda: iter([None]), lambda hypotheses: int(hypotheses[0]))
    assert tuning.tune_decoder_weights(None, [dev_set] * 5) == (vars(tuning.FULL_GRID[best_index]), 5)
