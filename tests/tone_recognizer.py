"""A small recognizer, in which each word is a tone. It is a class for a study, and a program given a list of files."""

import os
import sys
import wave
from pathlib import Path

import numpy as np

WORD_HZ = {"low": 500, "middle": 1000, "high": 2000}
WORD_SECONDS = 0.4


def transcribe(samples, rate):
    """Name the loudest frequency of each word's interval, if it is a word's."""
    length = round(WORD_SECONDS * rate)
    blocks = samples[: len(samples) // length * length].reshape(-1, length)
    peaks_hz = np.abs(np.fft.rfft(blocks)).argmax(axis=1) / WORD_SECONDS
    return " ".join(word for peak in peaks_hz for word, hz in WORD_HZ.items() if abs(peak - hz) < 20)


def log_event(event):
    if path := os.environ.get("TONE_LOG"):
        with Path(path).open("a") as file:
            print(event, file=file)


class ToneRecognizer:
    def __init__(self):
        log_event("load")

    def __call__(self, samples, rate):
        log_event(hash(tuple(samples[::7].tolist())))
        return transcribe(samples, rate)


def remove_hum(samples, rate):
    """A useful enhancer, with a delay of 10 ms."""
    spectrum = np.fft.rfft(samples)
    spectrum[np.fft.rfftfreq(len(samples), 1 / rate) < 400] = 0
    return np.r_[np.zeros(rate // 100), np.fft.irfft(spectrum, len(samples))]


def add_whistle(samples, rate):
    """A harmful enhancer."""
    return samples + np.std(samples) * 1.5 * np.sin(2 * np.pi * 3000 / rate * np.arange(len(samples)))


if __name__ == "__main__":
    for line in Path(sys.argv[1]).read_text().splitlines():
        with wave.open(line) as audio:
            print(transcribe(np.frombuffer(audio.readframes(audio.getnframes()), np.int16), audio.getframerate()))
