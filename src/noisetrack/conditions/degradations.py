"""Clipping and packet loss. Each has `apply(samples, rate, rng)`, which keeps the length and the timing."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval

from noisetrack._common.arrays import Array, Waveform, to_float32


@dataclass(frozen=True)
class Clipping:
    """Symmetric hard clipping. Exactly one of the two settings gives the threshold, for each utterance."""

    fraction: Annotated[float, Interval(gt=0, lt=1)] | None = None
    """The fraction of the samples that are clipped, not counting digital silence."""
    db_below_peak: Annotated[float, Interval(gt=0, le=80)] | None = None

    def __post_init__(self) -> None:
        if (self.fraction is None) == (self.db_below_peak is None):
            raise ValueError("clipping requires exactly one of fraction and db_below_peak, such as {fraction: 0.1}")

    def apply(self, samples: Waveform, rate: int, rng: np.random.Generator) -> Waveform:
        """Return the clipped (samples,). Samples under the threshold are unchanged; `rate` and `rng` are unused."""
        magnitudes = np.abs(samples[samples != 0])
        if not len(magnitudes):
            return samples.copy()
        if self.fraction is not None:
            threshold = np.quantile(magnitudes, 1 - self.fraction)
        else:
            assert self.db_below_peak is not None
            threshold = magnitudes.max() * 10 ** (-self.db_below_peak / 20)
        return to_float32(np.clip(samples, -threshold, threshold))


@dataclass(frozen=True)
class PacketLoss:
    """Lost packets become digital silence, with no concealment. Losses follow a two-state Markov chain."""

    rate: Annotated[float, Interval(gt=0, lt=1)]
    """The expected fraction of packets that are lost."""
    packet_ms: Annotated[float, Interval(ge=1, le=1000)] = 20
    burst_packets: Annotated[float, Interval(ge=1, le=1000)] | None = None
    """The mean length of a run of lost packets. By default, losses are independent."""

    def __post_init__(self) -> None:
        if self.burst_packets is not None and self.rate > self.burst_packets / (self.burst_packets + 1):
            raise ValueError(
                f"bursts of burst_packets={self.burst_packets:g} cannot lose rate={self.rate:g} of the packets. "
                "Raise burst_packets, or lower rate."
            )

    def draw_losses(self, packet_count: int, rng: np.random.Generator) -> Array:
        """Return (packet_count,) booleans, true for a lost packet."""
        recovery_probability = 1 - self.rate if self.burst_packets is None else 1 / self.burst_packets
        onset_probability = recovery_probability * self.rate / (1 - self.rate)
        is_lost = np.zeros(packet_count, bool)
        loss_probability = self.rate  # The stationary probability, so that short clips lose `rate` too.
        for index, draw in enumerate(rng.random(packet_count)):
            is_lost[index] = draw < loss_probability
            loss_probability = 1 - recovery_probability if is_lost[index] else onset_probability
        return is_lost

    def apply(self, samples: Waveform, rate: int, rng: np.random.Generator) -> Waveform:
        """Return (samples,) with the lost packets set to 0. Here `rate` is the sample rate, in Hz."""
        packet_length = round(self.packet_ms * rate / 1000)
        is_lost = self.draw_losses(-(-len(samples) // packet_length), rng)
        return to_float32(np.where(np.repeat(is_lost, packet_length)[: len(samples)], 0, samples))
