"""The digest of a job's own settings and code."""

import dataclasses
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from noisetrack._common.digests import digest_values
from noisetrack._common.source_digests import digest_source

_STEPS_DIRECTORY = Path(__file__).with_name("steps")
_NUMERICAL_LIBRARIES = (
    "av",
    "espeakng-loader",
    "hmmlearn",
    "jax",
    "jaxlib",
    "jiwer",
    "librosa",
    "numba",
    "numpy",
    "optax",
    "pystoi",
    "rapidfuzz",
    "scikit-learn",
    "scipy",
    "soundfile",
    "soxr",
)


def digest_job(step: str, input_names: Mapping[str, list[str]], params: Mapping[str, Any]) -> str:
    """Cover the step's code, the params with the code of their classes, and the names of the inputs."""
    modules = sorted(_find_modules(params))
    return digest_values(
        _digest_step(step),
        [_digest_module(module) for module in modules],
        _digest_library_versions(),
        sorted(input_names.items()),
        sorted(params.items()),
    )


@cache
def _digest_step(step: str) -> str:
    return digest_source(_STEPS_DIRECTORY / f"{step}.py")


@cache
def _digest_module(name: str) -> str:
    return digest_source(Path(str(sys.modules[name].__file__)))


@cache
def _digest_library_versions() -> str:
    return digest_values([metadata.version(library) for library in _NUMERICAL_LIBRARIES])


def _find_modules(value: Any) -> set[str]:
    """Return the modules that define the dataclasses within `value`."""
    items: Iterable[Any]
    if value is None or isinstance(value, str | int | float):
        return set()
    if dataclasses.is_dataclass(value):
        items = [vars(value)[name] for name in _list_visible_fields(value.__class__)]
        return {type(value).__module__}.union(*map(_find_modules, items))
    items = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    return set().union(*map(_find_modules, items))


@cache
def _list_visible_fields(dataclass_type: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(dataclass_type) if field.repr]
