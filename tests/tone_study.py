"""A study with no training speech, for the recognizer in tone_recognizer.py."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from small_study import SmallStudy
from tone_recognizer import WORD_HZ, WORD_SECONDS

RATE = 16000
RECOGNIZER = {"name": "tones", "algorithm": "asr.py:ToneRecognizer"}
HUM = {"name": "hum", "files": ["hum.wav"]}


def create_tones(words, rng):
    times = np.arange(round(WORD_SECONDS * RATE)) / RATE
    tones = np.concatenate([np.sin(2 * np.pi * WORD_HZ[word] * times) * np.hanning(len(times)) for word in words])
    return (0.2 * tones + 0.002 * rng.standard_normal(len(tones))).astype(np.float32)


def create_tone_study(directory, **settings):
    """Write 10 recordings by 5 speakers, 20 s of hum, and a room."""
    study = SmallStudy(directory)
    study.inputs.mkdir()
    rng = np.random.default_rng(0)
    rows = []
    for index in range(10):
        words = [list(WORD_HZ)[index // 3**position % 3] for position in range(3)]
        soundfile.write(study.inputs / f"{index}.wav", create_tones(words, rng), RATE, "FLOAT")
        rows.append({"path": f"{index}.wav", "text": " ".join(words), "speaker": f"s{index // 2}"})
    pd.DataFrame(rows).to_csv(study.inputs / "calls.csv", index=False)
    hum = 0.1 * np.sin(2 * np.pi * 100 / RATE * np.arange(20 * RATE)) + 0.02 * rng.standard_normal(20 * RATE)
    soundfile.write(study.inputs / "hum.wav", hum, RATE)
    tail = 0.03 * rng.standard_normal(2000) * np.exp(-np.arange(2000) / 500)
    soundfile.write(study.inputs / "room.wav", np.r_[np.zeros(50), 0.9, tail], RATE)
    shutil.copy(Path(__file__).with_name("tone_recognizer.py"), study.inputs / "asr.py")
    study.configure(
        **{"corpus": {"test": "calls.csv"}, "snrs": [0], "noises": [HUM], "pretrained": [RECOGNIZER]} | settings
    )
    return study
