"""The entries under `pretrained` and `enhancers`, and the methods that they give together."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from noisetrack.config.markers import expand_markers
from noisetrack.config.method import Method, RecognizerMethod, SweepPoint, TunedMethod
from noisetrack.config.validation import build_dataclass, normalize_key, to_lower, validate_name
from noisetrack.custom_code.command import CustomCommand
from noisetrack.custom_code.function import CustomFunction, is_custom
from noisetrack.enhancement.enhancer_config import AUTO, EnhancerConfig
from noisetrack.enhancement.external import INPUT_PLACEHOLDER, OUTPUT_PLACEHOLDER, CommandEnhancer, FunctionEnhancer
from noisetrack.errors import InputError, suggest_name
from noisetrack.pipeline.algorithms import ALGORITHMS
from noisetrack.recognizers.command import LIST_PLACEHOLDER, CommandConfig
from noisetrack.recognizers.enhanced import EnhancedConfig
from noisetrack.recognizers.function import FunctionConfig
from noisetrack.recognizers.interface import RecognizerConfig, Resources
lazy from noisetrack.recognizers.pretrained.config import PretrainedConfig

SHIPPED_ENHANCERS = {"denoise": "api.shipped_enhancer:Denoise", **ALGORITHMS["enhance"]}
_RESERVED_KEYS = ("name", "model", "algorithm", "command", "input_weight")


@dataclass(frozen=True)
class _EnhancerEntry:
    name: str
    candidates: dict[str, tuple[EnhancerConfig, str]]
    """By label, each value of its `tune` settings with their summary. Without any, the one label is empty."""
    sweep_point: SweepPoint | None


def resolve_pretrained(
    raw_recognizers: Iterable[Any],
    raw_enhancers: Iterable[Any],
    *,
    directories: Mapping[str, Path],
    language: str | None,
) -> dict[str, Method]:
    """Return each recognizer bare, and then behind each enhancer. `directories` has that of each of the two keys."""
    enhancers = [
        entry
        for index, raw_entry in enumerate(raw_enhancers)
        for entry in _resolve_enhancer(raw_entry, directories["enhancers"], f"enhancers[{index}]")
    ]
    methods: list[Method] = []
    for index, raw_entry in enumerate(raw_recognizers):
        name, recognizer = _resolve_recognizer(raw_entry, directories["pretrained"], f"pretrained[{index}]", language)
        methods.append(RecognizerMethod(name, EnhancedConfig(recognizer), summary="A pretrained recognizer"))
        methods += [_combine(name, recognizer, entry) for entry in enhancers]
    if enhancers and not methods:
        raise InputError(
            "enhancers: they run before the recognizers under 'pretrained', and the study has none. "
            "Add one, or give a method an 'enhance' stage."
        )
    names = [method.name.lower() for method in methods]
    for method in methods:
        if names.count(method.name.lower()) > 1:
            key = "enhancers" if method.enhancer else "pretrained"
            raise InputError(f"{key}: two entries give the method '{method.name}'. Give one another 'name'.")
    return {method.name: method for method in methods}


def _combine(baseline: str, recognizer: RecognizerConfig, entry: _EnhancerEntry) -> Method:
    name = f"{baseline}+{entry.name}"
    point = entry.sweep_point
    labels: dict[str, Any] = {
        "summary": f"{baseline} behind the enhancer {entry.name}",
        "baseline": baseline,
        "enhancer": entry.name,
        "sweep_point": SweepPoint(f"{baseline}+{point.sweep}", point.setting, point.value) if point else None,
    }
    if "" in entry.candidates:
        return RecognizerMethod(name, EnhancedConfig(recognizer, entry.candidates[""][0]), **labels)
    candidates = tuple(
        RecognizerMethod(f"{name}@{label}", EnhancedConfig(recognizer, enhancer, is_candidate=True), summary=summary)
        for label, (enhancer, summary) in entry.candidates.items()
    )
    return TunedMethod(name, candidates, **labels)


def _read_entry(raw_entry: Any, config_key: str, *, text_key: str) -> dict[str, Any]:
    """Text stands for an entry with `text_key` alone. The settings of a user's code keep their spelling."""
    if isinstance(raw_entry, str):
        return {"algorithm" if is_custom(raw_entry) else text_key: raw_entry}
    if not isinstance(raw_entry, Mapping):
        raise InputError(f"{config_key}: expected a name or a mapping, got {raw_entry!r:.60}.")
    return {
        normalize_key(key) if normalize_key(key) in _RESERVED_KEYS else str(key): value
        for key, value in raw_entry.items()
    }


def _check_name(name: Any, config_key: str) -> str:
    try:
        return validate_name(name)
    except ValueError as error:
        raise InputError(f"{config_key}.name: {error}") from None


def _get_code_name(settings: Mapping[str, Any], config_key: str) -> str:
    """Return the default name of a function or of a shipped algorithm."""
    if not isinstance(settings.get("algorithm"), str):
        raise InputError(f"{config_key}: add a 'name'.")
    return settings["algorithm"].rpartition(":")[2]


def _resolve_recognizer(
    raw_entry: Any, directory: Path, config_key: str, language: str | None
) -> tuple[str, RecognizerConfig]:
    settings = _read_entry(raw_entry, config_key, text_key="model")
    name = settings.pop("name", None)
    if name is not None:
        config_key = f"pretrained.{_check_name(name, config_key)}"
    if any(expand_markers(settings, marker, config_key) for marker in ("sweep", "tune")):
        raise InputError(f"{config_key}: sweep and tune are for enhancers and methods. Write an entry for each value.")
    config = build_recognizer(settings, study_directory=directory, config_key=config_key, language=language)
    if name is None:
        is_custom_code = isinstance(config, FunctionConfig | CommandConfig)
        name = _get_code_name(settings, config_key) if is_custom_code else config.default_name  # type: ignore[attr-defined]
    return _check_name(name, config_key), config


def build_recognizer(
    raw_settings: Mapping[str, Any], *, study_directory: Path, config_key: str, language: str | None = None
) -> RecognizerConfig:
    """The inverse of the recognizer's `describe`. No user's code is imported, since that can take seconds."""
    settings = dict(raw_settings)
    if {"algorithm", "command"} & settings.keys():
        raw_resources = settings.pop("resources", {})
        if not isinstance(raw_resources, Mapping):
            raise InputError(f"{config_key}.resources: write {{memory_mb: 4000, threads: 1, can_use_gpu: false}}.")
        resources = build_dataclass(Resources, raw_resources, f"{config_key}.resources")
        if "algorithm" in settings:
            return FunctionConfig(_build_function(settings, study_directory, config_key), resources)
        return CommandConfig(_build_command(settings, [LIST_PLACEHOLDER], study_directory, config_key), resources)
    if not isinstance(model := settings.pop("model", None), str):
        raise InputError(f"{config_key}: give 'model' (a hub name or a directory), 'algorithm' or 'command'.")
    return PretrainedConfig.from_settings(
        model, settings, study_directory=study_directory, config_key=config_key, language=language
    )


def _resolve_enhancer(raw_entry: Any, directory: Path, config_key: str) -> Iterator[_EnhancerEntry]:
    """Yield the entry, or one for each value of its sweep."""
    settings = _read_entry(raw_entry, config_key, text_key="name")
    name = _check_name(settings.pop("name") if "name" in settings else _get_code_name(settings, config_key), config_key)
    config_key = f"enhancers.{name}"
    if not {"algorithm", "command"} & settings.keys():
        settings["algorithm"] = settings.pop("like", name)

    def build_candidates(spec: Mapping[str, Any]) -> dict[str, tuple[EnhancerConfig, str]]:
        variants = [(item.label, item.spec, item.summary) for item in expand_markers(spec, "tune", config_key)]
        return {
            label: (build_enhancer(variant_spec, study_directory=directory, config_key=config_key), summary)
            for label, variant_spec, summary in variants or [("", spec, "")]
        }

    sweep = expand_markers(settings, "sweep", config_key)
    for variant in sweep:
        ((setting, value),) = variant.values.items()
        point = SweepPoint(name, setting, str(value))
        yield _EnhancerEntry(f"{name}-{variant.label}", build_candidates(variant.spec), point)
    if not sweep:
        yield _EnhancerEntry(name, build_candidates(settings), None)


def build_enhancer(raw_settings: Mapping[str, Any], *, study_directory: Path, config_key: str) -> EnhancerConfig:
    """The inverse of `EnhancerConfig.describe`."""
    settings = dict(raw_settings)
    weight = _parse_input_weight(settings.pop("input_weight", AUTO), config_key)
    if "algorithm" not in settings:
        command = _build_command(settings, [INPUT_PLACEHOLDER, OUTPUT_PLACEHOLDER], study_directory, config_key)
        return EnhancerConfig(CommandEnhancer(command), input_weight=weight)
    if is_custom(str(settings["algorithm"])):
        function = _build_function(settings, study_directory, config_key)
        return EnhancerConfig(FunctionEnhancer(function), input_weight=weight)
    name = to_lower(str(settings.pop("algorithm")))
    if name not in SHIPPED_ENHANCERS:
        raise InputError(
            f"{config_key}: unknown enhancer '{name}'. {suggest_name(name, SHIPPED_ENHANCERS)} "
            "For your own, write {name: NAME, algorithm: FILE.py:FUNCTION}."
        )
    algorithm_class = resolve_name(f"noisetrack.{SHIPPED_ENHANCERS[name]}")
    if any(field.init for field in fields(algorithm_class)):
        return EnhancerConfig(build_dataclass(algorithm_class, settings, config_key), name, weight)
    if settings:
        raise InputError(f"{config_key}: unknown key '{min(settings)}'. The only setting of {name} is input_weight.")
    return EnhancerConfig(algorithm_class(), name, weight)


def _parse_input_weight(value: Any, config_key: str) -> float | None:
    if to_lower(value) == AUTO:
        return None
    if type(value) not in (int, float) or not 0 <= value <= 1:
        raise InputError(f"{config_key}.input_weight: expected {AUTO} or a number from 0 to 1, got {value!r:.60}.")
    return float(value)


def _build_function(settings: dict[str, Any], study_directory: Path, config_key: str) -> CustomFunction:
    algorithm = str(settings.pop("algorithm"))
    if not is_custom(algorithm) or "command" in settings:
        raise InputError(f"{config_key}: give either 'algorithm', as FILE.py:NAME or MODULE:NAME, or 'command'.")
    function = CustomFunction.from_config(algorithm, settings, study_directory=study_directory, config_key=config_key)
    function.check_source_exists()
    return function


def _build_command(
    settings: dict[str, Any], placeholders: list[str], study_directory: Path, config_key: str
) -> CustomCommand:
    command = settings.pop("command")
    if settings:
        raise InputError(f"{config_key}: unknown key '{min(settings)}'. Put a program's settings in its 'command'.")
    return CustomCommand.from_config(
        command, placeholders=placeholders, study_directory=study_directory, config_key=config_key
    )
