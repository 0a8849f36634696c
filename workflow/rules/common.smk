"""The study, the rules' paths, and the input functions of data and conditions."""

import re

from noisetrack._common.source_file import SourceFile
from noisetrack.conditions.labels import CLEAN, format_snr
from noisetrack.config.method import ImportedMethod, RecognizerMethod, TunedMethod, VotingMethod
from noisetrack.config.study import TUNING_SNRS
from noisetrack.data.sources import DOWNLOADS
from noisetrack.jobs.method_table import MethodRow
from noisetrack.jobs.paths import WORKFLOW_DIRECTORY
from noisetrack.jobs.study_sources import (
    get_listed_source,
    get_noise_source,
    get_resampled_unit,
    get_speech_source,
    is_downloaded,
    list_attributes,
    list_learned_noises,
)
from noisetrack.jobs.transcript_cache import CacheLocation
from noisetrack.jobs.workflow import WorkflowRun, exit_on_input_error, open_study
from noisetrack.recognizers.enhanced import EnhancedConfig
from noisetrack.text.normalizers import TextNormalizer

study = open_study(workflow, config, default_path=WORKFLOW_DIRECTORY / "config/config.yaml")
settings = study.settings
workflow_run = WorkflowRun(workflow, rules, study)
check_record = workflow_run.check_record
run_step = workflow_run.run_step
if settings.pretrained:
    workflow_run.limit_local_resources()

SHARED = workflow_run.paths.shared
RESULTS = workflow_run.paths.results
LOGS = SHARED / "logs"
SPLIT_LOGS = LOGS / RESULTS.relative_to(SHARED)
SPLIT = settings.split
TRANSCRIPT_CACHE = CacheLocation(workflow_run.paths.transcript_cache.absolute(), study.directory)
UPPER_BOUNDS = tuple(name for name, method in study.methods.items() if method.is_upper_bound)


def match_any(names):
    return "|".join(re.escape(name) for name in names) or "(?!)"


def is_pretrained(method):
    return any(isinstance(study.recognizers[name], EnhancedConfig) for name in study.list_candidates(method))


def match_methods(kind, *, pretrained=False):
    names = [name for name, method in study.all_methods.items() if isinstance(method, kind)]
    return match_any(name for name in names if is_pretrained(name) == pretrained)


SNR_LABELS = sorted({format_snr(snr) for snr in (*settings.snrs, *TUNING_SNRS)})
AFTER_NAME_WITHOUT_SNR = "|".join(
    f"(?<=/{re.escape(condition.name)}/)" for condition in study.conditions if condition.snr is None
)


wildcard_constraints:
    noise=match_any(dict.fromkeys([*study.condition_names, *study.noises])),
    snr=f"(?:{AFTER_NAME_WITHOUT_SNR})none|(?!{AFTER_NAME_WITHOUT_SNR})(?:{match_any(SNR_LABELS)})",
    replicate=r"(?:seeds/\d+/)?",  # Empty for the study's own seed.


# Paths of the rules' outputs.


def get_speech_path(part):
    return f"{SHARED}/speech/{part}.npz"


def get_noise_paths(names):
    return [f"{SHARED}/noise/{name}.npz" for name in names]


def get_mixtures_path(condition, split=SPLIT, replicate=""):
    return f"{SHARED}/{replicate}mixtures/{split}/{condition.directory}.npz"


def get_model_paths(models):
    return [f"{SHARED}/models/{model.name}.npz" for model in models]


def get_tuning_paths(method, noise):
    return [f"{SHARED}/tuning/{method}/{noise}.json"] if study.recognizers[method].is_tuned else []


def get_result_path(method, condition, file_name="hypotheses.tsv", replicate=""):
    return f"{RESULTS}/{replicate}conditions/{method}/{condition.directory}/{file_name}"


def get_download_receipts(dataset):
    """Data that is there needs no download job. A receipt that exists stays an input, so the inputs do not change."""
    if dataset not in DOWNLOADS:
        return []
    receipt = SHARED / "downloads" / dataset
    with exit_on_input_error():
        return [] if is_downloaded(study, dataset) and not receipt.exists() else [str(receipt)]


# Data.


def get_corpus_downloads(wildcards):
    return get_download_receipts(str(settings.corpus))


def get_noise_downloads(wildcards):
    noise = study.noises[wildcards.noise]
    return get_download_receipts(noise.clip_directory or (None if study.generates_noise else noise.shipped_name))


def get_room_downloads(wildcards):
    rooms = [noise.room for noise in settings.noises if noise.name == wildcards.noise]
    return [path for room in rooms for path in get_download_receipts(room)]


def get_channel(wildcards):
    if wildcards.part == "train" or not settings.channel:
        return None
    response = settings.channel.impulse_response
    return SourceFile.from_path(response) if response else settings.channel.gains


def get_all_cores(wildcards):
    return (workflow.resource_settings.cores or 1) if workflow.local_exec else 1


def get_learned_noise_paths(wildcards):
    return get_noise_paths(list_learned_noises(study, wildcards.noise))


def get_check_paths(wildcards):
    """A noise that is only learned from itself needs no check of its own."""
    paths = [f"{SHARED}/checks/corpus.txt"] if study.corpus else []
    for noise in study.tested_noises:
        if len({*list_learned_noises(study, noise), *get_mixed_noises(noise)}) > 1:
            paths.append(f"{SHARED}/checks/{SPLIT}/{noise}.txt")
    return paths


# Conditions.


def get_condition(wildcards):
    return study.create_condition(wildcards.noise, wildcards.snr)


def get_seed(wildcards):
    return int(wildcards.replicate.split("/")[1]) if wildcards.replicate else settings.seed


def get_mixed_noises(noise):
    return study.create_condition(noise, 0).noise_names


def get_mixed_noise_paths(wildcards):
    return get_noise_paths(get_mixed_noises(wildcards.noise))


def get_noise_sample_paths(wildcards):
    return get_noise_paths(sample.name for sample in study.get_noise_samples(wildcards.noise))


def list_test_conditions(noise):
    return tuple(condition for condition in study.conditions if condition.name == noise)
