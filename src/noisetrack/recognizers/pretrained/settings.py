"""The settings that a study may give a pretrained model."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from noisetrack.errors import InputError, suggest_name

Device = Literal["cpu", "cuda"]
Precision = Literal["float32", "float16", "int8"]


class ModelSettings(BaseModel):
    """None stands for the default, which depends on the model or the device."""

    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True)

    revision: str | None = None
    language: str | None = None
    beam_size: int | None = Field(default=None, ge=1, le=32)
    device: Literal["auto", Device] = "auto"
    precision: Precision | None = None


def parse_settings(raw_settings: Mapping[str, Any], config_key: str) -> ModelSettings:
    """Validate `raw_settings`. The key `model`, which `PretrainedConfig.describe` adds, is ignored."""
    settings = {str(key).lower().replace("-", "_"): value for key, value in raw_settings.items() if key != "model"}
    for key in settings:
        if key not in ModelSettings.model_fields:
            raise InputError(f"{config_key}: unknown key '{key}'. {suggest_name(key, ModelSettings.model_fields)}")
    try:
        return ModelSettings.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{config_key}.{problem['loc'][0]}: {problem['msg']}, not {problem['input']!r:.80}.") from None
