import numpy as np

from noisetrack._common.storage import load_arrays
from noisetrack.data.folds import Fold
from noisetrack.data.speech import Utterance, save_speech
from noisetrack.features.spectrum import FrontEnd
from noisetrack.jobs.method_setup import MethodSetup
from noisetrack.jobs.steps.train_model import train_model
from noisetrack.pipeline.pipeline_config import PipelineConfig


class SpeakerRecorder:
    def fit_parameters(self, training_data):
        return {"speakers": training_data.speakers}


def test_fold_omits_its_test_speakers_when_one_of_them_has_no_speech(tmp_path):
    samples = np.random.default_rng(0).normal(0, 0.1, 4000).astype(np.float32)
    utterances = [Utterance(name, name, ("go",), samples) for name in "bcdefghijklm"]
    test_utterances = [Utterance("a", "a", (), samples), *utterances]
    save_speech(tmp_path / "train.npz", utterances, 8000)
    save_speech(tmp_path / "test.npz", test_utterances, 8000)
    for fold in (Fold(index, 4) for index in range(4)):
        train_model(
            speech=tmp_path / "train.npz",
            test_speech=[tmp_path / "test.npz"],
            noise_samples=[],
            prerequisites=[],
            model=tmp_path / "model.npz",
            trainable=SpeakerRecorder(),
            setup=MethodSetup(PipelineConfig(), FrontEnd(), 1, "test", ()),
            snrs=(),
            fold=fold,
        )
        decoded_speakers = fold.select_speakers(utterance.speaker for utterance in test_utterances)
        assert set(load_arrays(tmp_path / "model.npz")["speakers"]) == set("bcdefghijklm") - decoded_speakers
