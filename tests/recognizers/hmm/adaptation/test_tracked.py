import numpy as np
import synthetic_data

from noisetrack._common.arrays import to_float32
from noisetrack.recognizers.hmm.adaptation.tracked import Tracked


def test_long_utterance_is_divided_into_segments_with_their_own_noise(rng):
    prior = synthetic_data.generate_prior(rng)
    levels = np.repeat([-3.0, -1.0, 1.0], 700)[:, None]
    noise = to_float32(rng.normal(levels, 0.3, (2100, 8)))
    noisy = to_float32(np.logaddexp(synthetic_data.sample_speech(prior, 2100, rng), noise))
    stage = Tracked(rounds=8)
    segments = stage.track_noise(noisy, prior, stage.fit_slow_noise_model(noise[:700]))
    assert [(segment.span.start, segment.span.stop) for segment in segments] == [(0, 700), (700, 1400), (1400, 2100)]
    np.testing.assert_allclose([segment.track.mean() for segment in segments], [-3, -1, 1], atol=0.5)
