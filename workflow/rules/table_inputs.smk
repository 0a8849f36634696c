"""Input functions of the rules that summarize a study."""

import os
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

from noisetrack.config.method import (
    NOISY_TRAINING,
    OUTSIDE_RECOGNIZER,
)
from noisetrack.jobs.condition_audio import StoredCondition
from noisetrack.jobs.method_setup import StoredMethod
from noisetrack.jobs.models import list_models
from noisetrack.pipeline.pipeline_config import PipelineConfig
from noisetrack.recognizers.enhanced import PRETRAINED


def list_result_paths(file_name):
    return [get_result_path(method, condition, file_name) for method in study.methods for condition in study.conditions]


def list_tuning_paths():
    noises = study.condition_names
    return [path for method in study.recognizers for noise in noises for path in get_tuning_paths(method, noise)]


def list_replicates():
    """Return each seed, method and noisy condition. An outside recognizer transcribed one seed's mixtures only."""
    methods = [name for name, method in study.methods.items() if OUTSIDE_RECOGNIZER not in method.requirements]
    return list(product(settings.seeds, methods, study.conditions[1:] or study.conditions))


def list_replicate_paths():
    return [
        get_result_path(method, condition, replicate="" if seed == settings.seed else f"seeds/{seed}/")
        for seed, method, condition in list_replicates()
    ]


def list_clean_trained_methods():
    excluded = {NOISY_TRAINING, OUTSIDE_RECOGNIZER, PRETRAINED}
    return tuple(name for name, method in study.methods.items() if excluded.isdisjoint(method.requirements))


def list_distortion_paths():
    """For the methods that differ from cmn only in how they clean the spectrum."""
    baseline = study.recognizers.get("cmn")
    methods = [
        name
        for name, config in study.recognizers.items()
        if name in study.methods and isinstance(config, PipelineConfig)
        if replace(config, enhance=None, compensate=None) == baseline and not config.reads_true_noise
    ]
    return [f"{RESULTS}/distortion/{method}/{noise}.json" for noise in study.tested_noises for method in methods]


def get_spectral_stages(wildcards):
    config = study.recognizers[wildcards.method]
    return PipelineConfig(enhance=config.enhance, compensate=config.compensate)


def get_distortion_model_paths(wildcards):
    condition = list_test_conditions(wildcards.noise)[0]
    return get_model_paths(list_models(study, get_spectral_stages(wildcards), condition, SPLIT))


# What `load`, `export`, enhancement.csv and the report's examples read.


def locate_condition(condition):
    noises = tuple(map(Path, get_noise_paths(condition.noise_names)))
    return StoredCondition(condition, SPLIT, Path(get_speech_path(SPLIT)), noises, Path(get_mixtures_path(condition)))


def locate_method(config, condition, tuning_paths=(), fold=None, seed=settings.seed):
    sample_paths = get_noise_paths(sample.name for sample in study.get_noise_samples(condition.name))
    model_paths = get_model_paths(list_models(study, config, condition, SPLIT, fold))
    return StoredMethod(
        setup=replace(get_setup(config, condition.name), seed=seed),
        noise_samples=tuple(map(Path, sample_paths)),
        models=tuple(map(Path, model_paths)),
        tuning=Path(tuning_paths[0]) if tuning_paths else None,
        fold=fold,
    )


@cache
def locate_loadable_methods():
    """An upper bound, or a vote, cannot be run on new audio."""
    conditions = {condition.name: condition for condition in study.conditions}
    return {
        name: {noise: locate_candidates(name, condition, settings.seed) for noise, condition in conditions.items()}
        for name, method in study.methods.items()
        if study.list_candidates(name) and not method.is_upper_bound
    }


def locate_enhanced_methods():
    return {name: by_noise for name, by_noise in locate_loadable_methods().items() if study.methods[name].enhancer}


def list_enhancement_files(wildcards):
    groups = [candidates for by_noise in locate_enhanced_methods().values() for candidates in by_noise.values()]
    methods = [method for candidates in groups for method in candidates]
    return list_unique_paths([*methods, *map(locate_condition, study.conditions[1:])])


def locate_relative_to_results(directory):
    return os.path.relpath(directory.resolve(), RESULTS.resolve())


def locate_model_directories():
    """Return each method's local pretrained model. One in the study's directory is relative, and moves with it."""
    study_directory = study.code_directories["pretrained"].resolve()
    directories = {}
    for name in locate_loadable_methods():
        description = study.recognizers[study.list_candidates(name)[0]].describe().get("pretrained", {})
        if "algorithm" in description or not os.path.isabs(model := description.get("model", "")):
            continue
        is_inside = Path(model).is_relative_to(study_directory)
        directories[name] = f"./{os.path.relpath(model, study_directory)}" if is_inside else model
    return directories


def list_system_files(wildcards):
    groups = [candidates for by_noise in locate_loadable_methods().values() for candidates in by_noise.values()]
    methods = [method for candidates in groups for method in candidates]
    return list_unique_paths([*methods, *map(locate_condition, study.conditions)])


def list_unique_paths(stored_objects):
    return list(dict.fromkeys(str(path) for stored in stored_objects for path in stored.paths))
