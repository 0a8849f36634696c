"""The figure of `noisetrack enhance`: a recording, its estimated noise and the enhanced signal."""

import numpy as np
from matplotlib.figure import Figure

from noisetrack._common.arrays import Array
from noisetrack.report.style import COLOURS, draw_mel_spectrogram

_SIGNAL_COLOURS = {"Recording": "0.6", "Tracked noise": COLOURS[1], "Enhanced": COLOURS[0]}
_DYNAMIC_RANGE_DB = 55


def plot_noise_track(decibels: Array, frequencies: Array, seconds: float) -> Figure:
    """Plot three spectrograms and their levels.

    `decibels` has shape (3, frames, bands): the recording, the noise and the enhanced signal. `frequencies` are the
    bands' centres in Hz, and `seconds` is the duration.
    """
    figure = Figure((9, 7.5), layout="constrained")
    *spectrogram_panels, level_panel = figure.subplots(4, sharex=True)
    decibels = decibels - decibels[0].max()
    times = np.linspace(0, seconds, decibels.shape[1])
    for panel, (title, colour), spectra in zip(spectrogram_panels, _SIGNAL_COLOURS.items(), decibels, strict=True):
        image = draw_mel_spectrogram(
            panel, spectra, centre_frequencies=frequencies, seconds=seconds, dynamic_range_db=_DYNAMIC_RANGE_DB
        )
        panel.set_title(title)
        frame_powers = (10 ** (spectra / 10)).sum(axis=1)
        level_panel.plot(times, 10 * np.log10(frame_powers + 1e-9), color=colour, label=title, lw=1)
    level_panel.set(xlabel="Time (s)", ylabel="Level (dB)")
    level_panel.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.colorbar(image, ax=spectrogram_panels, label="dB relative to the peak", aspect=35, pad=-0.1)
    return figure
