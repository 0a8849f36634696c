"""Refuse a setting that a study gives, but that cannot change its results."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from noisetrack._common.stage import Stage
from noisetrack.compensation.particle import FilterSettings, ParticleFilter
from noisetrack.compensation.smoothed import SmootherSettings
from noisetrack.compensation.track_vts import TrackVts
from noisetrack.compensation.vts import StationaryEstimation
from noisetrack.config.catalogue import MethodConfig
from noisetrack.config.study import Study
from noisetrack.config.validation import normalize_key
from noisetrack.errors import InputError
from noisetrack.pipeline.pipeline_config import PipelineConfig
from noisetrack.recognizers.hmm.training import Training
from noisetrack.recognizers.interface import RecognizerConfig


def check_settings_take_effect(study: Study, custom_entries: Iterable[MethodConfig]) -> None:
    """Defaults and the shipped methods' settings adapt to the study, so only the study's own entries are checked."""
    _check_noises(study)
    for entry in custom_entries:
        for method in study.all_methods.values():
            if entry.name == (method.sweep_point.sweep if method.sweep_point else method.name):
                for name in study.list_candidates(method.name):
                    _check_entry(entry, study.recognizers[name], study)


def _check_entry(entry: MethodConfig, config: RecognizerConfig, study: Study) -> None:
    if not isinstance(config, PipelineConfig):
        return
    for stage, raw_stage in entry.raw_stages.items():
        config_key = f"methods.{entry.name}.{stage}"
        for algorithm in config.adapt if stage == "adapt" else [vars(config)[stage]]:
            _check_algorithm(algorithm, raw_stage, config, study, config_key)
            if isinstance(algorithm, TrackVts) and isinstance(raw_stage, Mapping):
                raw_estimator = {normalize_key(key): value for key, value in raw_stage.items()}.get("noise_estimator")
                estimator_key = f"{config_key}.noise_estimator"
                _check_algorithm(algorithm.noise_estimator, raw_estimator, config, study, estimator_key)


def _check_algorithm(algorithm: Stage, raw_stage: Any, config: PipelineConfig, study: Study, config_key: str) -> None:
    given_keys = _list_keys(raw_stage)
    for key, reason in _find_ineffective_settings(algorithm, config, study):
        if key in given_keys:
            raise InputError(f"{config_key}.{key}: {reason}")


def _list_keys(raw_stage: Any) -> set[str]:
    if isinstance(raw_stage, list):
        return {key for item in raw_stage for key in _list_keys(item)}
    return set(map(normalize_key, raw_stage)) if isinstance(raw_stage, Mapping) else set()


def _check_noises(study: Study) -> None:
    for noise in study.settings.noises:
        if not noise.learn_seconds:
            continue
        config_key = f"noises.{noise.name}.learn_seconds"
        if noise.learn_from == "none":
            raise InputError(
                f"{config_key}: with 'learn_from: none' there is no sample to shorten. Remove one of them."
            )
        available_seconds = study.noises[noise.learn_from or noise.name].train_seconds
        if noise.learn_seconds > available_seconds:
            raise InputError(
                f"{config_key}: {noise.learn_seconds:g} s exceeds the {available_seconds:g} s of training noise. "
                "Lower it, or raise train_seconds."
            )


def _get_longest_sample_seconds(study: Study) -> float:
    """Without any sample, a method receives 30 s of white noise."""
    lengths = []
    for noise in study.tested_noises:
        for sample in study.get_noise_samples(noise):
            lengths.append(sample.seconds or study.noises[sample.name].train_seconds)
    return max(lengths, default=30)


def _find_ineffective_settings(algorithm: Stage, config: PipelineConfig, study: Study) -> Iterator[tuple[str, str]]:
    """Yield each setting that has no effect as it stands, with the reason and the remedy."""
    if isinstance(algorithm, FilterSettings):
        assert isinstance(config.compensate, StationaryEstimation)
        yield from _find_ineffective_filter_settings(algorithm, config.compensate.gaussians, study)
    if isinstance(algorithm, ParticleFilter) and algorithm.noise_mean == "sample":
        for key in ("rounds", "channel_order"):
            yield key, "'noise_mean: sample' does not run VTS's estimation. Remove it."
    band_count = study.settings.front_end.mel_bands
    if isinstance(algorithm, SmootherSettings | FilterSettings) and (algorithm.directions or 0) > band_count:
        yield "directions", f"{algorithm.directions} exceeds mel_bands={band_count}. Lower it."
    if isinstance(algorithm, Training):
        if not algorithm.train_noises:
            yield "train_snrs", "it requires train_noises. Add them, or remove it."
            if algorithm.copies > 1:
                yield "copies", "copies of clean speech are identical. Add train_noises, or remove it."
        if algorithm.tied_states and algorithm.units == "words":
            yield "tied_states", "whole words have no contexts to tie. Choose other units, or remove it."
        if algorithm.processed and not (config.enhance or config.compensate or config.map):
            yield "processed", "the method has no enhance, compensate or map stage. Add one, or remove it."


def _find_ineffective_filter_settings(
    settings: FilterSettings, gaussian_count: int, study: Study
) -> Iterator[tuple[str, str]]:
    if settings.noise_seconds > (seconds := _get_longest_sample_seconds(study)):
        problem = f"{settings.noise_seconds:g} s exceeds the {seconds:g} s of training noise"
        yield "noise_seconds", f"{problem}. Lower it, or raise the noise's train_seconds."
    if (settings.candidates or 0) > gaussian_count:
        yield "candidates", f"{settings.candidates} exceeds gaussians={gaussian_count}. Lower it."
    if settings.likelihood != "exact":
        if not settings.guided:
            yield "guided", "only 'likelihood: exact' has guided draws. Remove it."
        if settings.plain_draws:
            yield "plain_draws", "the draws of 'likelihood: taylor' are always plain. Remove it."
    elif settings.plain_draws:
        yield "guided", "plain draws are never guided. Set 'plain_draws: false', or remove it."
        if settings.candidates:
            yield "candidates", "plain draws evaluate every Gaussian. Set 'plain_draws: false', or remove it."
