"""Validate settings as people type them, with errors that name the key and the remedy."""

import dataclasses
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from noisetrack._common.files import expand_home
from noisetrack.errors import InputError, suggest_name

_MAX_NAME_LENGTH = 80
_MAX_NAME_BYTES = 200
_JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"


def normalize_key(key: Any) -> str:
    return re.sub(r"[- ]", "_", str(key).strip().lower())


def normalize_keys(raw_settings: Any, known_keys: Iterable[str]) -> Any:
    """Return a mapping with its keys spelled as in `known_keys`, whatever their case and dashes."""
    if not isinstance(raw_settings, Mapping):
        return raw_settings
    choices = list(known_keys)
    settings = {}
    for raw_key, value in raw_settings.items():
        key = normalize_key(raw_key)
        if key not in choices:
            remedy = suggest_name(key, choices) if choices else "There are no settings here."
            raise ValueError(f"unknown key '{raw_key}'. {remedy}")
        if key in settings:
            raise ValueError(f"'{key}' is given twice. Keep one.")
        settings[key] = value
    return settings


def to_list(value: Any) -> Any:
    """Return a list from a single value, or from text such as "0, 5, 10"."""
    if isinstance(value, str):
        return [item for item in re.split(r"[,;\s]+", value) if item]
    return value if isinstance(value, list | tuple) else [value]


def to_lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def validate_name(value: Any) -> str:
    """Accept a name, in any script, that is safe as a directory's."""
    name = unicodedata.normalize("NFC", str(value).strip()) if isinstance(value, str | int) else ""
    has_safe_characters = all(
        unicodedata.category(character)[0] in "LMN" or character in f".+-_{_JOINERS}" for character in name
    )
    is_short = len(name) <= _MAX_NAME_LENGTH and len(name.encode(errors="replace")) <= _MAX_NAME_BYTES
    if not (name[:1].isalnum() and has_safe_characters and is_short):
        raise ValueError(
            f"{value!r:.100} cannot name a directory. "
            f"Use up to {_MAX_NAME_LENGTH} letters, digits and . + - _, starting with a letter or a digit."
        )
    return name


def _resolve_path(path: Path, info: ValidationInfo) -> Path:
    directory = info.context["directory"] if info.context else Path.cwd()
    return directory / expand_home(path)


Name = Annotated[str, BeforeValidator(validate_name)]
StudyPath = Annotated[Path, AfterValidator(_resolve_path)]
"""Relative to the file that gives it."""


class Section(BaseModel):
    """A mapping in a study's file."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _normalize_keys(cls, raw_settings: Any) -> Any:
        return normalize_keys(raw_settings, cls.model_fields)


def require_fields_of(dataclass_type: type) -> BeforeValidator:
    """Return the key check of a `Section` for a field that is a plain dataclass."""
    names = [field.name for field in dataclasses.fields(dataclass_type)]
    return BeforeValidator(lambda raw_settings: normalize_keys(raw_settings, names))


def format_errors(error: ValidationError, config_key: str = "") -> list[str]:
    """Return one line for each invalid key under `config_key`."""
    lines: dict[str, str] = {}
    for problem in error.errors():
        # pydantic adds the name of each member of a union that it tried.
        steps = [step for step in problem["loc"] if re.fullmatch(r"(?!str$|float$)[a-z_\d]+", str(step))]
        suffix = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
        key = f"{config_key}{suffix}".lstrip(".")
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] not in ("value_error", "missing"):
            message += f", not {problem['input']!r:.80}."
        lines.setdefault(key, f"{key}: {message}" if key else message)
    return list(lines.values())


_get_type_adapter: Any = cache(TypeAdapter)


def build_dataclass[T](dataclass_type: type[T], raw_settings: Mapping[str, Any], config_key: str) -> T:
    """Validate `raw_settings` against the dataclass's annotations, and instantiate it."""
    defaults = {field.name: field.default for field in dataclasses.fields(dataclass_type)}  # type: ignore[arg-type]
    try:
        settings = {
            key: to_list(value) if isinstance(defaults[key], tuple) else to_lower(value)
            for key, value in normalize_keys(raw_settings, defaults).items()
        }
        return _get_type_adapter(dataclass_type).validate_python(settings)
    except ValidationError as error:
        raise InputError("\n".join(format_errors(error, config_key))) from None
    except ValueError as error:
        raise InputError(f"{config_key}: {error}") from None
