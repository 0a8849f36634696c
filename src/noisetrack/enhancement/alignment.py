"""Align an enhancer's output with its input. A delay would cause comb filtering when the input is mixed back."""

import numpy as np
import scipy

from noisetrack._common.arrays import Waveform, to_float32

_MAX_DELAY_SECONDS = 0.5
_WINDOW_SECONDS = 30
_MIN_CORRELATION = 0.1
"""Under this, the output is no filtered copy of the input, as with a vocoder, and has no measurable delay."""
_MAX_GAIN = 2
"""An output whose RMS level is higher still has been normalized, or is on the scale of integers."""


def align_output(output: Waveform, original: Waveform, rate: int) -> Waveform:
    """Return (samples,) `output` with the length, timing and polarity of `original`, and not much louder."""
    delay, polarity = _estimate_delay(output, original, rate)
    shifted = np.pad(output, (max(-delay, 0), 0))[max(delay, 0) :][: len(original)]
    aligned = polarity * np.pad(shifted, (0, len(original) - len(shifted))).astype(np.float64)
    output_norm = np.linalg.norm(aligned)
    original_norm = np.linalg.norm(original)
    if output_norm > _MAX_GAIN * original_norm:
        aligned *= original_norm / output_norm
    return to_float32(aligned)


def _estimate_delay(output: Waveform, original: Waveform, rate: int) -> tuple[int, int]:
    """Return the delay in samples and the sign, from the cross-correlation around the output's peak."""
    start = max(int(np.abs(output[: len(original)]).argmax()) - _WINDOW_SECONDS * rate // 2, 0)
    window = slice(start, start + _WINDOW_SECONDS * rate)
    output_part = output[window].astype(np.float64)
    original_part = original[window].astype(np.float64)
    correlation = scipy.signal.correlate(output_part, original_part, method="fft")
    lags = scipy.signal.correlation_lags(len(output_part), len(original_part))
    index = int(np.argmax(np.abs(correlation) * (np.abs(lags) <= _MAX_DELAY_SECONDS * rate)))
    if abs(correlation[index]) <= _MIN_CORRELATION * np.linalg.norm(output_part) * np.linalg.norm(original_part):
        return 0, 1
    return int(lags[index]), int(np.sign(correlation[index]))
