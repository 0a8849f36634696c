"""One utterance in one condition, for examples.html: its audio, spectrograms and noise track."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import soundfile
from matplotlib import colormaps
from matplotlib.image import imsave

from noisetrack._common.arrays import Frames, Waveform
from noisetrack.features.spectrum import DECIBELS_PER_NAT, HOP_SECONDS, FrontEnd
from noisetrack.scoring.alignment import Alignment

DYNAMIC_RANGE_DB = 50
MAX_SECONDS = 30
"""Of an example's audio, so that a long recording does not swell the page."""
_PEAK_AMPLITUDE = 0.9
_COLOUR_MAP = colormaps["magma"]


class SignalView(NamedTuple):
    """A signal's log-mel spectrum, shape (frames, bands), and its waveform if it has one."""

    log_mel: Frames
    samples: Waveform | None = None


class Panel(NamedTuple):
    title: str
    png: bytes
    wav: bytes | None


class LevelPlot(NamedTuple):
    """Levels over time. A curve is the points of an SVG polyline: frames across, and dB below the top down."""

    curves: dict[str, str]
    frame_count: int
    range_db: int


@dataclass(frozen=True)
class Example:
    condition: str
    id: str
    speaker: str
    alignments: Mapping[str, Alignment]
    """By method."""
    front_end: FrontEnd
    views: Mapping[str, SignalView]
    """By title. All have the same number of frames."""
    level_views: Mapping[str, SignalView]
    """The 'noisy' signal, and the 'true' and 'tracked' noise. Empty if no method tracks the noise."""

    @property
    def seconds(self) -> float:
        return HOP_SECONDS * len(next(iter(self.views.values())).log_mel)

    @property
    def reference(self) -> Sequence[str]:
        return next(iter(self.alignments.values())).reference

    def render_panels(self) -> list[Panel]:
        """Return a panel for each view. All share one colour scale, and all audio one gain that avoids clipping."""
        audible_views = [view for view in self.views.values() if view.samples is not None]
        peak_log_mel = max(view.log_mel.max() for view in audible_views)
        peak_amplitude = max(np.abs(view.samples).max() for view in self.views.values() if view.samples is not None)
        gain = _PEAK_AMPLITUDE / (peak_amplitude or 1)
        return [
            Panel(
                title,
                _encode_spectrogram(DECIBELS_PER_NAT * (log_mel - peak_log_mel)),
                None if samples is None else self._encode_wav(gain * samples),
            )
            for title, (log_mel, samples) in self.views.items()
        ]

    def plot_levels(self) -> LevelPlot:
        levels = DECIBELS_PER_NAT * np.array(
            [np.logaddexp.reduce(view.log_mel, 1) for view in self.level_views.values()]
        )
        depths = np.minimum(levels.max() - levels, DYNAMIC_RANGE_DB)
        curves = [" ".join(f"{frame},{depth:.1f}" for frame, depth in enumerate(row)) for row in depths]
        return LevelPlot(dict(zip(self.level_views, curves, strict=True)), depths.shape[1], int(depths.max()) + 1)

    def _encode_wav(self, samples: Waveform) -> bytes:
        buffer = io.BytesIO()
        soundfile.write(buffer, samples, self.front_end.rate, "PCM_16", format="WAV")
        return buffer.getvalue()

    def group_methods(self) -> list[tuple[Alignment, list[str]]]:
        """Return each distinct hypothesis with the methods that produced it, fewest errors first."""
        groups: dict[tuple[str, ...], tuple[Alignment, list[str]]] = {}
        for method, alignment in self.alignments.items():
            groups.setdefault(alignment.hypothesis, (alignment, []))[1].append(method)
        return sorted(groups.values(), key=lambda group: len(group[0].edits))


def compute_colour_stops() -> list[str]:
    """Return the spectrograms' colour map as CSS colours, from the lowest level to the highest."""
    return ["#" + bytes(colour[:3]).hex() for colour in _COLOUR_MAP(np.linspace(0, 1, 11), bytes=True)]


def _encode_spectrogram(decibels: Frames) -> bytes:
    """Return a PNG file with a pixel for each frame and band. The page scales it, and labels its axes."""
    buffer = io.BytesIO()
    imsave(buffer, decibels.T, vmin=-DYNAMIC_RANGE_DB, vmax=0, cmap=_COLOUR_MAP, format="png", origin="lower")
    return buffer.getvalue()
