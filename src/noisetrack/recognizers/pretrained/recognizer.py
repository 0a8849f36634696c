"""Adapt a model of one waveform to the recognizer interface."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
lazy import soxr

from noisetrack._common.arrays import Waveform, to_float32
from noisetrack.recognizers.interface import Recognizer, SpeakerBatch


class SpeechModel(Protocol):
    @property
    def rate(self) -> int:
        """The sample rate that it was trained on, in Hz."""

    def transcribe_waveform(self, samples: Waveform) -> str:
        """Return the raw text of float32 (samples,) audio at `rate`, of any length above 0."""


@dataclass(frozen=True)
class PretrainedRecognizer(Recognizer):
    """Decodes each recording alone: padding to a batch's length would change the transcripts."""

    model: SpeechModel
    input_rate: int

    def transcribe(self, batch: SpeakerBatch) -> list[str]:
        waveforms = (self._convert_waveform(recording.samples) for recording in batch.recordings)
        return [self.model.transcribe_waveform(samples).strip() if len(samples) else "" for samples in waveforms]

    def _convert_waveform(self, samples: Waveform) -> Waveform:
        """Return the audio at the model's rate and within full scale."""
        samples = to_float32(samples)
        if self.input_rate != self.model.rate:
            samples = soxr.resample(samples, self.input_rate, self.model.rate)
        # A mixture at a low SNR can exceed full scale, which no training file did. Clipping would distort it.
        return samples / np.abs(samples).max(initial=1.0)
