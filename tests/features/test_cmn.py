import numpy as np
import pytest

from noisetrack.features.cmn import Cmn, ExactCmn, RunningCmn


@pytest.mark.parametrize("normalizer", [Cmn(), ExactCmn(), RunningCmn()])
def test_normalizer_removes_channel_offset(rng, normalizer):
    utterances = [rng.normal(0, 3, (frame_count, 4)).astype(np.float32) for frame_count in (50, 70)]
    shifted = normalizer.normalize([static + np.float32([9, -3, 2, 1]) for static in utterances])
    np.testing.assert_allclose(np.vstack(shifted), np.vstack(normalizer.normalize(utterances)), atol=1e-3)


def test_e_cmn_removes_speaker_speech_mean_and_utterance_pause_mean():
    def create_utterance(noise, speech):
        return np.float32([[0, noise]] * 500 + [[40, speech]] * 500)

    first, second = ExactCmn(softness=0.02, contrast=0).normalize([create_utterance(3, 11), create_utterance(-5, 9)])
    np.testing.assert_allclose([first[0, 1], second[0, 1], first[-1, 1], second[-1, 1]], [0, 0, 1, -1], atol=0.05)


def test_running_cmn_matches_causal_weighted_mean(rng):
    frames = rng.standard_normal((60, 2)).astype(np.float32)
    means = [np.average(frames[: t + 1], axis=0, weights=np.exp(np.arange(t + 1) / 20)) for t in range(60)]
    np.testing.assert_allclose(
        np.vstack(RunningCmn(0.2).normalize([frames[:25], frames[25:]])), frames - means, atol=1e-5
    )
