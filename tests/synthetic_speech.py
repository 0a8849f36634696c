"""eSpeak NG keeps state between calls, so a test's speech would otherwise depend on the tests before it."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

import numpy as np

from noisetrack.data.espeak import Synthesizer
from noisetrack.data.synthetic import synthesize_takes


def call_in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as executor:
        return executor.submit(function, *arguments).result()


@cache
def synthesize_dev_takes(rate):
    return call_in_new_process(synthesize_takes, "dev", rate, 1)


def speak_texts(texts, voice, rate):
    rng = np.random.default_rng(0)
    synthesizer = Synthesizer()
    return [synthesizer.speak(text, voice, rate, rng) for text in texts]
