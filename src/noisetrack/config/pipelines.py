"""Build a `PipelineConfig` from plain values."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from noisetrack.compensation.noise_estimators import Oracle
from noisetrack.compensation.track_vts import OracleVts, TrackVts
from noisetrack.compensation.vts import Vts
from noisetrack.config.inheritance import PipelineSpec, StageSpec, inherit_stage
from noisetrack.config.validation import build_dataclass, normalize_key
from noisetrack.custom_code.function import CustomFunction, is_custom
from noisetrack.errors import InputError
from noisetrack.pipeline.algorithms import find_algorithm
from noisetrack.pipeline.custom_stages import CUSTOM_STAGES
from noisetrack.pipeline.pipeline_config import PipelineConfig
from noisetrack.recognizers.hmm.training import Training


def build_pipeline(spec: PipelineSpec, *, study_directory: Path, config_key: str) -> PipelineConfig:
    """The inverse of `PipelineConfig.describe`. Users' files are relative to `study_directory`."""

    def build(stage: str, stage_spec: StageSpec) -> Any:
        return build_stage(stage, stage_spec, study_directory=study_directory, config_key=f"{config_key}.{stage}")

    stages = {stage: build(stage, stage_spec) for stage, stage_spec in spec.items() if stage != "adapt"}
    adapters = tuple(build("adapt", adapter_spec) for adapter_spec in spec.get("adapt", ()))
    return PipelineConfig(**stages, adapt=adapters)


def build_stage(stage: str, spec: StageSpec, *, study_directory: Path, config_key: str) -> Any:
    settings = dict(spec)
    algorithm = settings.pop("algorithm")
    if not is_custom(algorithm):
        if stage == "compensate" and "noise_estimator" in settings:
            return _build_track_vts(algorithm, settings, study_directory=study_directory, config_key=config_key)
        return build_dataclass(find_algorithm(stage, algorithm, config_key), settings, config_key)

    standard_settings = {}
    if stage == "train":
        standard_keys = {field.name for field in fields(Training)}
        raw_settings = {key: settings.pop(key) for key in list(settings) if normalize_key(key) in standard_keys}
        standard_settings = asdict(build_dataclass(Training, raw_settings, config_key))
    stage_class = CUSTOM_STAGES[stage]
    function = CustomFunction.from_config(algorithm, settings, study_directory=study_directory, config_key=config_key)
    if function.has_parameter("knowledge") and not stage_class.accepts_knowledge:
        raise InputError(
            f"{config_key}: this stage receives no 'knowledge'. Remove that parameter, or use 'compensate' or 'map'."
        )
    function.check_signature(argument_count=stage_class.argument_count, optional_names=("knowledge",))
    return stage_class(**standard_settings, function=function)


def _build_track_vts(algorithm: str, settings: StageSpec, *, study_directory: Path, config_key: str) -> Vts:
    estimator_key = f"{config_key}.noise_estimator"
    if algorithm != "vts":
        raise InputError(f"{estimator_key}: an estimator feeds 'vts', not '{algorithm}'. Start from 'like: vts'.")
    estimator_spec = inherit_stage({}, settings.pop("noise_estimator"), estimator_key)
    estimator = build_stage(
        "noise_estimator", estimator_spec, study_directory=study_directory, config_key=estimator_key
    )
    vts_settings = asdict(build_dataclass(Vts, settings, config_key))
    if isinstance(estimator, Oracle):
        return OracleVts(**vts_settings, noise_estimator=estimator)
    return TrackVts(**vts_settings, noise_estimator=estimator)
