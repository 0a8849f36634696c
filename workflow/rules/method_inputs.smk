"""Input functions of the rules that train, tune and run a method."""

from functools import cache

from noisetrack._common.source_file import SourceFile
from noisetrack.jobs.models import create_setup, find_model, list_models
from noisetrack.jobs.workflow import exit_on_input_error


def get_model(wildcards):
    with exit_on_input_error():
        return find_model(study, f"{wildcards.kind}/{wildcards.key}")


def get_setup(config, noise, split=SPLIT):
    return create_setup(study, config, study.get_noise_samples(noise), split)


def get_tuning_mixture_paths(wildcards):
    return [get_mixtures_path(condition, "dev") for condition in study.list_tuning_conditions(wildcards.noise)]


def get_tuning_model_paths(wildcards):
    config = study.recognizers[wildcards.method]
    conditions = study.list_tuning_conditions(wildcards.noise)
    return get_model_paths(model for condition in conditions for model in list_models(study, config, condition, "dev"))


@cache
def locate_candidates(method, condition, seed):
    """Return the method for each value of its `tune` settings, and for each fold that is tested."""
    folds = study.list_folds(SPLIT) if SPLIT == "test" else [None]
    return tuple(
        locate_method(study.recognizers[name], condition, get_tuning_paths(name, condition.name), fold, seed)
        for name in study.list_candidates(method)
        for fold in folds
    )


def get_candidates(wildcards):
    return locate_candidates(wildcards.method, get_condition(wildcards), get_seed(wildcards))


def get_decoding_model_paths(wildcards):
    return list(dict.fromkeys(str(path) for candidate in get_candidates(wildcards) for path in candidate.models))


def get_decoding_tuning_paths(wildcards):
    return [path for name in study.list_candidates(wildcards.method) for path in get_tuning_paths(name, wildcards.noise)]


def get_pretrained_recognizer(wildcards):
    """Return the recognizer of a method, without its enhancer."""
    return study.recognizers[study.list_candidates(wildcards.method)[0]].recognizer


def get_recognizer_threads(wildcards):
    return get_pretrained_recognizer(wildcards).resources.threads


def get_recognizer_memory(wildcards, attempt):
    return get_pretrained_recognizer(wildcards).resources.memory_mb * attempt


def get_recognizer_gpus(wildcards):
    return int(get_pretrained_recognizer(wildcards).resources.can_use_gpu)


def run_pretrained_step(step, input, output, params, log, wildcards, threads):
    recognizer = get_pretrained_recognizer(wildcards)
    run_step(step, input, output, params, log, recognizer=recognizer, cache=TRANSCRIPT_CACHE, thread_count=threads)


def get_member_paths(file_name):
    def get_paths(wildcards):
        members = study.all_methods[wildcards.method].members
        condition = get_condition(wildcards)
        return [get_result_path(member.name, condition, file_name, wildcards.replicate) for member in members]

    return get_paths


def get_transcripts(wildcards):
    return SourceFile.from_path(study.all_methods[wildcards.method].get_path(get_condition(wildcards), SPLIT))
