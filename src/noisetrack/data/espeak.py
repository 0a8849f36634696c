"""Speech synthesis through the eSpeak NG library."""

import ctypes
from typing import Any

import espeakng_loader
import numpy as np
import soxr

from noisetrack._common.arrays import Waveform

# Values from speak_lib.h.
_OUTPUT_SYNCHRONOUS = 2
_CHARACTERS_UTF8 = 1
_PARAMETER_RANGES = {1: (130, 200), 3: (35, 65), 4: (30, 70)}
"""The ranges of espeakRATE in words per minute, and of espeakPITCH and espeakRANGE in percent."""
_SILENCE_THRESHOLD = 0.005
"""As a fraction of the peak."""
_Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.c_void_p)


class Synthesizer:
    """The library keeps state between calls, so only a fresh process repeats a sequence exactly."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL(espeakng_loader.get_library_path())
        data_path = espeakng_loader.get_data_path().encode()
        self._rate = self._library.espeak_Initialize(_OUTPUT_SYNCHRONOUS, 0, data_path, 0)
        self._library.espeak_ng_SetRandSeed(ctypes.c_long(1))  # Breath noise is otherwise seeded by the clock.
        self._chunks: list[bytes] = []
        self._callback = _Callback(self._append_samples)
        self._library.espeak_SetSynthCallback(self._callback)
        self._voice = ""

    def _append_samples(self, samples: Any, sample_count: int, _events: Any) -> int:
        if sample_count > 0:
            self._chunks.append(ctypes.string_at(samples, 2 * sample_count))
        return 0

    def speak(self, text: str, voice: str, rate: int, rng: np.random.Generator) -> Waveform:
        """Synthesize Spanish `text` at `rate` Hz with a random speed and pitch, and trim the silence around it."""
        if voice != self._voice and self._library.espeak_SetVoiceByName(f"es+{voice}".encode()):
            raise RuntimeError(f"eSpeak NG has no voice {voice!r}")
        self._voice = voice
        for parameter, (low, high) in _PARAMETER_RANGES.items():
            self._library.espeak_SetParameter(parameter, int(rng.integers(low, high)), 0)
        self._chunks.clear()
        encoded_text = text.encode()
        self._library.espeak_Synth(
            encoded_text, ctypes.c_size_t(len(encoded_text) + 1), 0, 1, 0, _CHARACTERS_UTF8, None, None
        )
        samples = np.frombuffer(b"".join(self._chunks), np.int16) / np.float32(32768)
        audible_indexes = np.flatnonzero(np.abs(samples) > _SILENCE_THRESHOLD * np.abs(samples).max())
        return soxr.resample(samples[audible_indexes[0] : audible_indexes[-1] + 1], self._rate, rate)
