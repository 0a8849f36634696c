"""What the report says of how a study was made. No path of the user's machine is included."""

import dataclasses
import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any

from pydantic import BaseModel

from noisetrack.config.method import NOISY_TRAINING, ImportedMethod, Method, RecognizerMethod
from noisetrack.config.study import Study
from noisetrack.data import credits
from noisetrack.jobs.study_sources import list_learned_noises
from noisetrack.pipeline.pipeline_config import PipelineConfig
from noisetrack.report.privacy import Redactor
from noisetrack.report.study_description import MethodDescription, StudyDescription

_SPEECH_DESCRIPTIONS = {
    "synthetic": "synthetic speech, from eSpeak NG",
    "fsdd": "recorded digits, from the Free Spoken Digit Dataset (FSDD)",
    "an4": "recorded letters, numbers and commands, from the AN4 corpus",
    "librispeech": "read English, from LibriSpeech",
}
_ENHANCER_DESCRIPTIONS = {
    "denoise": "noisetrack's own denoiser, a small neural network",
    "spectral-subtraction": "Subtracts an estimate of the noise's magnitude spectrum",
    "mmse-stsa": "Estimates the speech's magnitude spectrum with the minimum mean squared error",
}
_UNDESCRIBED_SETTINGS = ("data_dir", "extra")


def strip_directories(text: str) -> str:
    """Return the last component of an absolute path, and any other text unchanged."""
    return Path(text).name if os.path.isabs(text) else text  # noqa: PTH117  pathlib rejects some text.


def describe_study(study: Study) -> StudyDescription:
    """Return the description for report.html."""
    redactor = Redactor(_iterate_private_names(study), public_names=[*study.methods, *study.noises])
    methods = study.methods.values()
    corpus = study.settings.corpus
    own_speech = "the study's own recordings"
    return StudyDescription(
        name=study.name,
        caption=study.caption,
        speech=_SPEECH_DESCRIPTIONS[corpus] if isinstance(corpus, str) else own_speech,
        recognizers=_describe_recognizers(study),
        methods={method.name: _describe_method(method, redactor) for method in methods},
        settings=redactor.redact_settings(_convert_settings(study, with_defaults=True)),
        raw_settings=redactor.redact_settings(_convert_settings(study, with_defaults=False)),
        upper_bounds=[method.name for method in methods if method.is_upper_bound],
        noise_trained=[method.name for method in methods if NOISY_TRAINING in method.requirements],
        enhancers=_describe_enhancers(study, redactor),
        credits=_list_credits(study),
    )


def describe_private_settings(study: Study) -> dict[str, Any]:
    """Return the given settings for examples.html, with the names of their files and speakers."""
    return _convert_settings(study, with_defaults=False, path_type=str)


def _iterate_private_names(study: Study) -> Iterator[str]:
    yield from study.settings.unseen_speakers
    for entries in study.corpus.parts.values() if study.corpus else ():
        yield from {name for entry in entries for name in (entry.id, entry.speaker)}


def _convert_settings(study: Study, *, with_defaults: bool, path_type: type = PurePath) -> dict[str, Any]:
    settings = _to_plain_value(study.settings, with_defaults=with_defaults, path_type=path_type)
    return {key: value for key, value in settings.items() if key not in _UNDESCRIBED_SETTINGS}


def _to_plain_value(value: Any, *, with_defaults: bool = True, path_type: type = PurePath) -> Any:
    """Return `value` as YAML types, except that each path becomes its last component, as a `path_type`."""

    def convert(item: Any) -> Any:
        return _to_plain_value(item, with_defaults=with_defaults, path_type=path_type)

    if isinstance(value, BaseModel):
        given_keys = value.model_fields_set
        return {
            key: convert(item)
            for key, item in value
            if item is not None and (key in given_keys or (with_defaults and item != ()))
        }
    if dataclasses.is_dataclass(value):
        return {field.name: convert(vars(value)[field.name]) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: convert(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [convert(item) for item in value]
    if isinstance(value, Path) or (isinstance(value, str) and value.startswith(("/", "../", "~/"))):
        name = Path(value).name
        return name if ".py:" in name else path_type(name)
    return value


def _describe_recognizers(study: Study) -> list[str]:
    phrases = []
    for method in study.all_methods.values():
        if isinstance(method, ImportedMethod):
            phrases.append("an outside recognizer, whose transcripts were imported")
        elif isinstance(method, RecognizerMethod) and not isinstance(method.config, PipelineConfig):
            phrases.append("pretrained recognizers, used as they are")
        elif isinstance(method, RecognizerMethod):
            phrases.append("hidden Markov models trained on the study's training speech")
    return list(dict.fromkeys(phrases))


def _describe_enhancers(study: Study, redactor: Redactor) -> dict[str, str]:
    descriptions = {}
    for method in study.methods.values():
        if method.enhancer:
            config = study.recognizers[study.list_candidates(method.name)[0]]
            algorithm = redactor.redact_settings(_to_plain_value(config.describe()["enhancer"].get("algorithm")))
            own_description = f"The enhancer {algorithm}" if algorithm else "An outside program"
            descriptions[method.enhancer] = _ENHANCER_DESCRIPTIONS.get(algorithm, own_description)
    return descriptions


def _describe_method(method: Method, redactor: Redactor) -> MethodDescription:
    stages = method.config.describe() if isinstance(method, RecognizerMethod) else {}
    return MethodDescription(
        summary=redactor.redact_sentence(method.summary),
        source=redactor.redact_sentence(method.source),
        requirements=method.requirements,
        stages=redactor.redact_settings(_to_plain_value({stage: spec for stage, spec in stages.items() if spec})),
    )


def _list_credits(study: Study) -> list[tuple[str, str, str]]:
    """Credit the speech, the rooms, and every noise that is tested or learned from."""
    corpus = study.settings.corpus
    own_credit = credits.credit_user_data("Own recordings")
    rows = [("Speech", *(credits.CORPORA[corpus] if isinstance(corpus, str) else own_credit))]
    mixed_noises = [name for condition in study.conditions for name in condition.noise_names]
    learned_noises = [name for noise in study.tested_noises for name in list_learned_noises(study, noise)]
    for name in dict.fromkeys([*mixed_noises, *learned_noises]):
        noise = study.noises[name]
        if study.is_synthetic(noise):
            credit = credits.GENERATED
        elif noise.shipped_name:
            credit = credits.NOISES[noise.shipped_name]
        elif isinstance(noise.clip_directory, str):
            credit = credits.NOISES[noise.clip_directory]
        else:
            credit = own_credit
        rows.append((f"Noise: {name}", *credit))
    for noise in study.settings.noises:
        if noise.room:
            rows.append((f"Room: {noise.name}", *(credits.ROOMS if isinstance(noise.room, str) else own_credit)))
    return rows
