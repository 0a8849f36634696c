from collections import Counter

import numpy as np
import synthetic_data

from noisetrack.conditions.level import compute_active_level, compute_rms_level
from noisetrack.data import fsdd, generated_noise, synthetic
from noisetrack.data.noise_parts import NoiseParts
from noisetrack.data.speech import Utterance
from noisetrack.data.strings import StringShape, calibrate_utterance, join_takes


def test_strings_use_each_take_once_with_default_shape():
    takes = [Utterance(f"{s}{i}", s, (f"{s}{i}",), np.tile(np.float32([1, -1]), 50)) for s in "ab" for i in range(1400)]
    strings = list(join_takes(takes, "test", StringShape(), 8000, 1))
    assert sorted(word for string in strings for word in string.words) == sorted(take.id for take in takes)
    assert all(word[0] == string.speaker for string in strings for word in string.words)
    lengths = Counter(len(string.words) for string in strings)
    assert sorted(lengths) == [1, 2, 3, 4, 5, 6, 7]
    assert all(70 < count < 130 for count in lengths.values())
    for string in strings:
        nonzero_indexes = np.flatnonzero(string.samples)
        assert 2000 <= nonzero_indexes[0] <= 3200
        assert 1600 <= len(string.samples) - 1 - nonzero_indexes[-1] <= 2400
        assert np.diff(nonzero_indexes).max() <= 1201


def test_level_spread_is_6_db_and_floor_is_45_db_lower(rng):
    samples = np.pad(synthetic_data.generate_bursts(rng), (16_000, 0))
    strings = [
        calibrate_utterance(Utterance(str(i), "s", (), samples), 8000, (300, 3400), 1).samples for i in range(40)
    ]
    levels = np.array([compute_active_level(string, 8000) for string in strings])
    assert -32.1 < levels.min() < -30 < -22 < levels.max() < -19.9
    np.testing.assert_allclose(levels - [compute_rms_level(string[:15_000]) for string in strings], 45, atol=0.2)


def test_parts_have_disjoint_takes_and_voices():
    assert sorted(take for part in fsdd.TAKES.values() for take in part) == list(range(50))
    voices = [*" ".join(synthetic.VOICES.values()).split(), *generated_noise.BABBLE_VOICES]
    assert len(voices) == len(set(voices))


def test_training_and_mixing_noise_are_disjoint():
    parts = NoiseParts(np.arange(60), np.arange(60, 100))
    assert [parts.get_training_samples("dev").tolist(), parts.get_mixing_samples("dev").tolist()] == [
        list(range(40)),
        list(range(40, 60)),
    ]
    assert [parts.get_training_samples("test").tolist(), parts.get_mixing_samples("test").tolist()] == [
        list(range(60)),
        list(range(60, 100)),
    ]
