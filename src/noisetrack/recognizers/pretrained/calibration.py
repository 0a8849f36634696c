"""Measure the inputs of a network's layers on a synthetic signal, so that quantization needs no recordings."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor

from noisetrack._common.arrays import Waveform

_SEGMENT_LENGTH = 1600
_RATE = 16000
_FORMANT_RANGES = ((250, 900), (900, 2400), (2400, 3400), (3400, 7000))


def synthesize_calibration_signal(seconds: int) -> Waveform:
    """Return 16 kHz audio of unit variance: 0.1 s segments of vowels and fricatives, at various levels.

    It ends with 0.1 s of silence.
    """
    rng = np.random.default_rng(0)
    frequencies = np.fft.rfftfreq(_SEGMENT_LENGTH, 1 / _RATE)
    segments = []
    for index in range(seconds * _RATE // _SEGMENT_LENGTH):
        is_voiced = index % 3 > 0
        pulses = np.arange(_SEGMENT_LENGTH) % rng.integers(60, 180) == 0
        source = pulses if is_voiced else rng.standard_normal(_SEGMENT_LENGTH)
        formants = np.array([rng.uniform(*limits) for limits in _FORMANT_RANGES])[:, None]
        tilt = (formants / 500) ** (-1.0 if is_voiced else 0.5)
        envelope = (tilt / (1 + 1j * (frequencies - formants) / (40 + formants / 30))).sum(axis=0)
        segment = np.fft.irfft(np.fft.rfft(source - source.mean()) * envelope) * np.hanning(_SEGMENT_LENGTH) ** 0.5
        segments.append(segment / segment.std() * 10 ** rng.uniform(-1.5, 0))
    samples = np.concatenate(segments)
    samples += 0.01 * samples.std() * rng.standard_normal(len(samples))
    return np.pad(samples / samples.std(), (0, _SEGMENT_LENGTH)).astype(np.float32)


@contextmanager
def record_input_statistics(network: torch.nn.Module) -> Iterator[dict[str, Tensor]]:
    """Yield a dictionary that running `network` fills, by the name of each linear or convolutional layer.

    A value is (2, channels): the center and the standard deviation of each input channel. A linear layer's center
    is the mean. A convolution's is its input in the final silence, so that quiet frames get small errors.
    """
    statistics: dict[str, Tensor] = {}

    def record_statistics(name: str, layer: torch.nn.Module, inputs: tuple[Tensor, ...]) -> None:
        if isinstance(layer, torch.nn.Conv1d):
            frames = inputs[0][0].T
            centers = frames[-2]  # The last frame may include padding.
        else:
            frames = inputs[0][0]
            centers = frames.mean(dim=0)
        statistics[name] = torch.stack([centers, frames.std(dim=0)])

    with ExitStack() as hooks:
        for name, layer in network.named_modules():
            if isinstance(layer, torch.nn.Linear | torch.nn.Conv1d):
                hooks.enter_context(layer.register_forward_pre_hook(partial(record_statistics, name)))
        yield statistics
