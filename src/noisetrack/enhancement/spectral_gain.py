"""The base class of enhancers that scale each bin of the short-time spectrum and keep the noisy phase."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from noisetrack._common.arrays import Frames, Waveform
from noisetrack._common.constraints import Decibels, Fraction
from noisetrack.features.stft import get_hop_size, istft, stft
from noisetrack.noise_estimation.pauses import estimate_noise_in_pauses
from noisetrack.stages import Enhancer, StageContext


@dataclass(frozen=True)
class SpectralGain(Enhancer):
    pause_threshold_db: Decibels = 4.0
    """A frame within this level of the noise estimate is a pause."""
    noise_memory: Fraction = 0.95
    """The weight of the previous noise estimate in each pause frame's update."""

    @abstractmethod
    def compute_gains(self, power: Frames, noise: Frames) -> Frames:
        """Return amplitude gains from the powers of the noisy speech and of the noise, all (frames, bins)."""

    def enhance(self, samples: Waveform, rate: int) -> Waveform:
        """Return enhanced (samples,) audio of the same length. `rate` is in Hz."""
        spectra = stft(samples, get_hop_size(rate))
        power = spectra.real**2 + spectra.imag**2
        noise = estimate_noise_in_pauses(power, threshold_db=self.pause_threshold_db, memory=self.noise_memory)
        return istft(spectra * self.compute_gains(power, noise), len(samples))

    def prepare(self, context: StageContext) -> Callable[[Waveform], Waveform]:
        return partial(self.enhance, rate=context.front_end.rate)
