"""How a method's stages derive from those of the methods that it builds on."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from noisetrack.config.validation import normalize_key, to_list, to_lower
from noisetrack.custom_code.function import is_custom
from noisetrack.errors import InputError, suggest_name
from noisetrack.pipeline.algorithms import find_algorithm
from noisetrack.pipeline.pipeline_config import STAGES

type StageSpec = dict[str, Any]
"""An `algorithm` and its raw settings."""
type PipelineSpec = dict[str, Any]
"""A `StageSpec` for each filled stage. `adapt` has a list of them."""

DEFAULT_STAGES: dict[str, StageSpec] = {"train": {"algorithm": "gmm-hmm"}, "features": {"algorithm": "mfcc"}}
_DISABLED_VALUES = (None, False, "none", "no", "off", "false")


def inherit_pipeline(inherited: PipelineSpec, raw_stages: Mapping[str, Any], config_key: str) -> PipelineSpec:
    """Apply a method's own stages to those of the method that it is `like`."""
    spec = dict(inherited)
    for stage, raw_stage in raw_stages.items():
        stage_key = f"{config_key}.{stage}"
        if to_lower(raw_stage) in _DISABLED_VALUES:
            if stage == "train":
                raise InputError(f"{stage_key}: a method requires a recognizer. Remove 'train: none'.")
            spec.pop(stage, None)
        elif stage == "adapt":
            spec[stage] = _inherit_adapters(spec.get(stage, []), raw_stage, stage_key)
        elif stage == "compensate":
            spec[stage] = _inherit_compensation(spec.get(stage, {}), raw_stage, stage_key)
        else:
            spec[stage] = inherit_stage(spec.get(stage) or DEFAULT_STAGES.get(stage, {}), raw_stage, stage_key)
    return spec


def inherit_stage(inherited: StageSpec, raw_stage: Any, config_key: str) -> StageSpec:
    """Add settings to the inherited ones, unless they name another algorithm."""
    if not isinstance(raw_stage, str | Mapping):
        raise InputError(
            f"{config_key}: give an algorithm's name or {{algorithm: NAME, SETTING: VALUE}}, not {raw_stage!r:.80}."
        )
    settings = {"algorithm": raw_stage} if isinstance(raw_stage, str) else dict(raw_stage)
    named_algorithms = [settings.pop(key) for key in list(settings) if normalize_key(key) == "algorithm"]
    algorithm = named_algorithms[0] if named_algorithms else inherited.get("algorithm")
    if not isinstance(algorithm, str):
        raise InputError(
            f"{config_key}: there is no algorithm to take these settings. Add 'algorithm: NAME', or 'like: METHOD'."
        )
    if not is_custom(algorithm):
        algorithm = to_lower(algorithm)
        settings = {normalize_key(key): value for key, value in settings.items()}
    # Custom training runs after the standard one, so it keeps that one's settings.
    keeps_inherited = inherited.get("algorithm") in (algorithm, "gmm-hmm")
    return {**(inherited if keeps_inherited else {}), **settings, "algorithm": algorithm}


def _inherit_compensation(inherited: StageSpec, raw_stage: Any, config_key: str) -> StageSpec:
    """A `noise_estimator` implies 'vts', and inherits its settings as a stage does."""
    if not (isinstance(raw_stage, Mapping) and "noise_estimator" in map(normalize_key, raw_stage)):
        return inherit_stage(inherited, raw_stage, config_key)
    spec = inherit_stage(inherited or {"algorithm": "vts"}, raw_stage, config_key)
    if is_custom(spec["algorithm"]):
        return spec
    raw_estimator = spec["noise_estimator"]
    if to_lower(raw_estimator) in _DISABLED_VALUES:
        del spec["noise_estimator"]
    elif not _is_marker(raw_estimator):
        inherited_estimator = inherited.get("noise_estimator", {})
        spec["noise_estimator"] = inherit_stage(
            {} if _is_marker(inherited_estimator) else inherited_estimator,
            raw_estimator,
            f"{config_key}.noise_estimator",
        )
    return spec


def _is_marker(value: Any) -> bool:
    return isinstance(value, Mapping) and list(map(normalize_key, value)) in (["sweep"], ["tune"])


def _inherit_adapters(inherited: list[StageSpec], raw_adapters: Any, config_key: str) -> list[StageSpec]:
    """A list inherits by position. Settings alone go to the last inherited adapter that has one of them."""
    keys = set(map(normalize_key, raw_adapters)) if isinstance(raw_adapters, Mapping) else {"algorithm"}
    if inherited and "algorithm" not in keys:
        settings = [_list_settings(spec, config_key) for spec in inherited]
        matching_indices = [index for index, names in enumerate(settings) if keys & names]
        if keys and not matching_indices and not is_custom(inherited[-1]["algorithm"]):
            remedy = suggest_name(min(keys), sorted(set().union(*settings)))
            raise InputError(f"{config_key}: unknown key '{min(keys)}'. {remedy}")
        target_index = max(matching_indices, default=len(inherited) - 1)
        adapters = list(inherited)
        adapters[target_index] = inherit_stage(inherited[target_index], raw_adapters, config_key)
        return adapters
    items = [raw_adapters] if isinstance(raw_adapters, str) and is_custom(raw_adapters) else to_list(raw_adapters)
    return [
        inherit_stage(inherited[index] if index < len(inherited) else {}, item, config_key)
        for index, item in enumerate(items)
    ]


def _list_settings(adapter: StageSpec, config_key: str) -> set[str]:
    if is_custom(adapter["algorithm"]):
        return set(adapter)
    return {field.name for field in fields(find_algorithm("adapt", adapter["algorithm"], config_key))}


def join_pipelines(parts: list[PipelineSpec], baseline: PipelineSpec, config_key: str) -> PipelineSpec:
    """Return the first of `parts`, with all that the others change in `baseline`."""
    spec = dict(parts[0])
    for part in parts[1:]:
        for stage in STAGES:
            if part.get(stage) == baseline.get(stage):
                continue
            if stage == "adapt":
                spec[stage] = spec.get(stage, []) + part[stage]
            elif stage == "train":
                spec[stage] = spec.get(stage, {}) | part[stage]
            elif spec.get(stage) in (baseline.get(stage), part.get(stage)):
                spec[stage] = part.get(stage)
            else:
                raise InputError(f"{config_key}: two parts set the '{stage}' stage, which takes one algorithm.")
    spec = {stage: stage_spec for stage, stage_spec in spec.items() if stage_spec is not None}
    if spec in parts:
        raise InputError(
            f"{config_key}: this equals one of its parts, since '+' adds what a method changes in cmn. "
            "Fill the stage yourself, as in {name: mine, like: rasta, normalize: cmn}."
        )
    return spec
