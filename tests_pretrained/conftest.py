"""Tests of the real models, which `make test-pretrained` runs. They download about 530 MB once."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from noisetrack.data.espeak import Synthesizer
from noisetrack.features.spectrum import FrontEnd
from noisetrack.recognizers.interface import SpeakerBatch
from noisetrack.recognizers.pretrained.config import PretrainedConfig
from noisetrack.stages import Recording, StageContext

SENTENCES = {
    "en-us": [
        "Please open the window in the kitchen.",
        "It is very cold this morning.",
        "My brother lives in a small village.",
    ],
    "es": ["Buenos días, mi familia vive en una casa muy grande."],
}


class LanguageSynthesizer(Synthesizer):
    def select_language(self, language):
        self._library.espeak_SetVoiceByName(language.encode())
        self._voice = language


@pytest.fixture(scope="session")
def speech():
    """By language: (text, 16 kHz samples) of each sentence, with 0.25 s of near silence at both ends."""
    synthesizer = LanguageSynthesizer()
    rng = np.random.default_rng(3)
    utterances = {language: [] for language in SENTENCES}
    for language, texts in SENTENCES.items():
        synthesizer.select_language(language)
        for text in texts:
            samples = np.pad(0.5 * synthesizer.speak(text, language, 16000, rng), 4000)
            utterances[language].append((text, samples + 1e-3 * rng.standard_normal(len(samples), np.float32)))
    return utterances


@pytest.fixture(scope="session")
def load_recognizer():
    @cache
    def load(model, rate=16000, **settings):
        config = PretrainedConfig.from_settings(
            str(model), {"device": "cpu", **settings}, study_directory=Path(), config_key="pretrained", language=None
        )
        return config.prepare(StageContext(FrontEnd(rate=rate), np.zeros(0, np.float32)), {})

    return load


@pytest.fixture(scope="session")
def transcribe(load_recognizer):
    def transcribe_waveforms(model, *waveforms, **settings):
        batch = SpeakerBatch("speaker", [Recording(str(index), samples) for index, samples in enumerate(waveforms)])
        return load_recognizer(model, **settings).transcribe(batch)

    return transcribe_waveforms
