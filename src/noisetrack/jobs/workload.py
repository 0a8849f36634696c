"""How much audio a run will decode."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from noisetrack.config.study import Study
from noisetrack.data.speech import Part, SpeechSet
from noisetrack.errors import InputError
from noisetrack.jobs.audio_selection import select_tuning_utterances
from noisetrack.jobs.study_sources import get_speech_source
from noisetrack.pipeline.dev_selection import compute_tuning_seconds
from noisetrack.recognizers.enhanced import EnhancedConfig

DECODING_RULES = ("compensate_and_decode", "enhance_and_transcribe")
TUNING_RULES = ("tune_on_dev", "tune_input_weight")
CACHING_RULES = ("enhance_and_transcribe", "tune_input_weight")


class PlannedJob(NamedTuple):
    rule: str
    wildcards: Mapping[str, str]
    inputs: Mapping[str, Sequence[str]]
    """Relative to the study's results, like the name of a job, which is that of its first output."""


def select_downstream(jobs: Mapping[str, PlannedJob], names: Collection[str]) -> list[PlannedJob]:
    """Return the jobs in `names`, and those that follow them."""

    @cache
    def is_selected(name: str) -> bool:
        return name in names or (name in jobs and any(map(is_selected, chain(*jobs[name].inputs.values()))))

    return [job for name, job in jobs.items() if is_selected(name)]


def list_decoded_parts(study: Study, jobs: Sequence[PlannedJob]) -> set[Part]:
    rules = {job.rule for job in jobs}
    parts: set[Part] = {"dev"} if rules.intersection(TUNING_RULES) else set()
    return parts | ({study.settings.split} if rules.intersection(DECODING_RULES) else set())


def read_durations(study: Study, part: Part, stored_path: Path | None) -> list[float]:
    """Return each utterance's seconds, from the prepared speech or else from the files' headers, if they tell."""
    with suppress(InputError):  # A job reports it.
        if stored_path:
            return [length / study.settings.front_end.rate for length in SpeechSet(stored_path).lengths]
        return get_speech_source(study, part).probe_durations() or []
    return []


def describe_workload(study: Study, jobs: Sequence[PlannedJob], durations: Mapping[Part, Sequence[float]]) -> str:
    """`durations` has the seconds of each utterance, for each of `list_decoded_parts`."""
    test_seconds = sum(job.rule in DECODING_RULES for job in jobs) * sum(durations.get(study.settings.split, ()))
    tuning_seconds = 0.0
    decoded_sets = set()
    dev_durations = durations.get("dev", ())

    @cache
    def measure_selection(condition_count: int) -> float:
        groups = select_tuning_utterances(dev_durations, condition_count)
        return sum(dev_durations[index] for indices in groups for index in indices)

    for job in (job for job in jobs if job.rule in TUNING_RULES):
        config = study.recognizers[job.wildcards["method"]]
        noise = job.wildcards["noise"]
        condition_count = len(study.list_tuning_conditions(noise))
        if isinstance(config, EnhancedConfig):
            for weight in config.input_weights:
                decoded_set = (config.recognizer, noise, config.enhancer if weight < 1 else None, weight)
                tuning_seconds += 0 if decoded_set in decoded_sets else measure_selection(condition_count)
                decoded_sets.add(decoded_set)
        else:
            tuning_seconds += compute_tuning_seconds(condition_count * sum(dev_durations))
    tuning = f", {_format_hours(tuning_seconds)} of them for tuning on dev" if tuning_seconds else ""
    return f"This run decodes at most {_format_hours(test_seconds + tuning_seconds)} hours of audio{tuning}."


def _format_hours(seconds: float) -> str:
    hours = seconds / 3600
    return f"{hours:.1f}" if hours >= 1 else f"{hours:.2g}"
