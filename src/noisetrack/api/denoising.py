"""Tracking and removing the noise in an array."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, Waveform
from noisetrack._common.storage import load_arrays
from noisetrack.api.audio import as_channels, restore_sample_type
from noisetrack.data.audio import to_mono
from noisetrack.enhancement.denoiser import Denoiser
from noisetrack.enhancement.tracked_gain import MAX_FREQUENCY_HZ
from noisetrack.errors import InputError
from noisetrack.features.spectrum import DECIBELS_PER_NAT, FrontEnd
from noisetrack.noise_estimation.speech_prior import SpeechPrior
lazy from noisetrack.jobs.stored_study import StoredStudy

SHIPPED_PRIOR = Path(__file__).with_name("speech_prior.npz")
SHIPPED_FRONT_END = FrontEnd(8000, (60.0, 4000.0), 32)
MIN_SAMPLE_SECONDS = 1
MAX_SAMPLE_SECONDS = 120
"""The rest of a longer noise sample is not used."""
STUDY_TRACKER_WEIGHT = 0.25
"""With a study's speech prior, the weight of the tracker's gain in the mask. The network's has the rest."""


class NoiseTrack(NamedTuple):
    times: Array
    """(frames,) in seconds."""
    frequencies: Array
    """(bands,) the mel bands' centres, in Hz."""
    noise: Array
    """(frames, bands) the noise's band power in dB, on the same scale as `noisy`."""
    noisy: Array
    """(frames, bands) the input's band power in dB."""


def make_denoiser(
    rate: int,
    *,
    noise_sample: Waveform | None = None,
    study: str | Path | None = None,
    sample_name: str = "The noise sample",
) -> Denoiser:
    """Return a denoiser for `rate` Hz. The speech prior of the results directory `study` contributes to its mask."""
    if noise_sample is not None:
        noise_sample = np.trim_zeros(noise_sample)[: MAX_SAMPLE_SECONDS * rate]
        if len(noise_sample) < 0.99 * MIN_SAMPLE_SECONDS * rate or not np.ptp(noise_sample):
            raise InputError(
                f"{sample_name} is silent or shorter than {MIN_SAMPLE_SECONDS} s. Give more of the noise, or none."
            )
    prior_path, front_end = _find_study_prior(Path(study)) if study else (SHIPPED_PRIOR, SHIPPED_FRONT_END)
    prior = SpeechPrior(**load_arrays(prior_path))
    return Denoiser(prior, front_end, rate, noise_sample, tracker_weight=STUDY_TRACKER_WEIGHT if study else 0)


def _find_study_prior(results_directory: Path) -> tuple[Path, FrontEnd]:
    study = StoredStudy(results_directory)
    front_end = study.front_end
    prior_paths = [
        path
        for method in study.methods.values()
        if "enhance" not in method["stages"]
        for path in method["noises"]["clean"]["lessons"]
        if Path(path).parent.name == "prior"
    ]
    if not prior_paths or front_end.band[1] > MAX_FREQUENCY_HZ:
        raise InputError(
            f"{results_directory} has no speech prior under {MAX_FREQUENCY_HZ} Hz. Run 'vts' in it with such a band."
        )
    return results_directory / prior_paths[0], front_end


def _prepare_inputs(samples: Any, rate: float, noise: Any, study: str | Path | None) -> tuple[Denoiser, Array]:
    channels = as_channels(samples, rate, "The audio")
    noise_sample = None if noise is None else to_mono(as_channels(noise, rate, "The noise sample"))
    return make_denoiser(round(rate), noise_sample=noise_sample, study=study), channels


def enhance(samples: Any, rate: float, *, noise: Any = None, study: str | Path | None = None) -> Array:
    """Return (samples,) or (samples, channels) audio at `rate` Hz with less noise, in the same shape and scale.

    Integer samples keep their type, and floats become float32. `noise` is a sample of the noise alone, at the same
    rate. `study` is a results directory whose speech prior tracks the noise, for a part of the gain.
    """
    samples = np.asarray(samples)
    denoiser, channels = _prepare_inputs(samples, rate, noise, study)
    enhanced = np.concatenate([block.samples for block in denoiser.denoise_stream([channels])])
    return restore_sample_type(enhanced.reshape(samples.shape), samples.dtype)


def track_noise(samples: Any, rate: float, *, noise: Any = None, study: str | Path | None = None) -> NoiseTrack:
    """Estimate the noise under 4 kHz every 16 ms, averaged over channels. The arguments are those of `enhance`."""
    denoiser, channels = _prepare_inputs(samples, rate, noise, study)
    noisy, noise_track = DECIBELS_PER_NAT * np.concatenate(list(denoiser.track_stream([channels])), axis=1)
    times = np.arange(len(noise_track)) * denoiser.hop / rate
    return NoiseTrack(times, denoiser.centres, noise_track, noisy)
