"""Noise handling for speech recognition, and the harness that compares the methods."""

from noisetrack.errors import InputError
lazy from noisetrack.api.denoising import enhance, track_noise
lazy from noisetrack.api.results import open_results
lazy from noisetrack.api.system import load

__all__ = ["InputError", "enhance", "load", "open_results", "track_noise"]
