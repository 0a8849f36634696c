"""The audio files that a user's programs receive."""

from pathlib import Path

lazy import soundfile

from noisetrack._common.arrays import Waveform
from noisetrack.conditions.quantization import quantize_to_int16


def write_pcm_file(path: Path, samples: Waveform, rate: int) -> float:
    """Write a new 16-bit mono WAV file, which every program reads. Return the gain applied against clipping."""
    integers, gain = quantize_to_int16(samples)
    with path.open("xb") as file:
        soundfile.write(file, integers, rate, format="WAV")
    return gain
