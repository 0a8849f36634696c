"""Channel distortion: a microphone or a line between the speaker and the noise."""

from collections.abc import Sequence

import numpy as np
import scipy

from noisetrack._common.arrays import Waveform, to_float32


def design_impulse_response(gains: Sequence[tuple[float, float]], rate: int) -> Waveform:
    """Return an 8 ms linear-phase FIR filter that interpolates the (Hz, dB) points and is flat outside them."""
    frequencies = np.linspace(0, rate / 2, 257)
    gains_db = np.interp(frequencies, *np.transpose(sorted(gains)))
    return to_float32(scipy.signal.firwin2(2 * (rate // 250) + 1, frequencies, 10 ** (gains_db / 20), fs=rate))


def apply_impulse_response(samples: Waveform, response: Waveform) -> Waveform:
    """Convolve `samples` with `response`, preserving the length and removing the delay of its peak."""
    return convolve_aligned(samples, response, delay=int(np.abs(response).argmax()))


def convolve_aligned(samples: Waveform, response: Waveform, *, delay: int) -> Waveform:
    """Return `len(samples)` samples of the full convolution with `response`, starting at index `delay`."""
    return to_float32(scipy.signal.oaconvolve(samples, response)[delay : delay + len(samples)])
