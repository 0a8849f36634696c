"""Settings that are given as `{sweep: [...]}` or `{tune: [...]}` instead of a value."""

import copy
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from math import prod
from typing import Any, NamedTuple

from noisetrack.config.validation import normalize_key, to_list
from noisetrack.errors import InputError

_MAX_VARIANTS = 64
_PUBLIC_TEXT = re.compile(r"[\w+-]+|[-+\d.e]+|[\w.-]+:\w+")
"""A keyword, a number or a function. Other text may name a recording, or quote a transcript."""


class Variant(NamedTuple):
    spec: Any
    """A copy of the settings, with a value in place of each marker."""
    values: dict[str, Any]
    """By setting, as in "compensate.particles". They appear in report.html, so a private one is 'value N'."""

    @property
    def label(self) -> str:
        """The values as part of a directory's name."""
        return "-".join(re.sub(r"[^\w.-]+", "_", str(value).lower()).strip("_")[:40] for value in self.values.values())

    @property
    def summary(self) -> str:
        return "; ".join(f"{setting}={value}" for setting, value in self.values.items())


def expand_markers(spec: Any, marker: str, config_key: str) -> list[Variant]:
    """Return a variant for each combination of the values of `marker`, or an empty list if `spec` has none."""
    markers = dict(_find_markers(spec, marker, ()))
    if not markers:
        return []
    for path, values in markers.items():
        if len(values) < 2 or len(set(map(repr, values))) < len(values):
            raise InputError(f"{config_key}.{_format_path(path)}: {marker} requires 2 or more different values.")
    if marker == "sweep" and len(markers) > 1:
        raise InputError(f"{config_key}: a method can sweep one setting only. Write an entry for each.")
    if (count := prod(map(len, markers.values()))) > _MAX_VARIANTS:
        raise InputError(f"{config_key}: {marker} gives {count} variants; the limit is {_MAX_VARIANTS}. List fewer.")
    variants = [_substitute(spec, markers, choice) for choice in product(*map(enumerate, markers.values()))]
    if len({variant.label for variant in variants}) < len(variants):
        raise InputError(f"{config_key}: two values of {marker} would give the same name. Write an entry for each.")
    return variants


def _find_markers(value: Any, marker: str, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], list[Any]]]:
    if isinstance(value, Mapping):
        if path and [normalize_key(key) for key in value] == [marker]:
            yield path, list(to_list(*value.values()))
        else:
            for key, item in value.items():
                yield from _find_markers(item, marker, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _find_markers(item, marker, (*path, index))


def _substitute(spec: Any, paths: Iterable[tuple[Any, ...]], choices: Iterable[tuple[int, Any]]) -> Variant:
    """`choices` has the index and the value that each of `paths` takes from its marker's list."""
    result = copy.deepcopy(spec)
    values = {}
    for path, (index, value) in zip(paths, choices, strict=True):
        parent = result
        for key in path[:-1]:
            parent = parent[key]
        parent[path[-1]] = value
        values[_format_path(path)] = value if _is_public(value) else f"value {index + 1}"
    return Variant(result, values)


def _is_public(value: Any) -> bool:
    if isinstance(value, Mapping | list):
        return all(map(_is_public, value.values() if isinstance(value, Mapping) else value))
    return not isinstance(value, str) or _PUBLIC_TEXT.fullmatch(value) is not None


def _format_path(path: tuple[Any, ...]) -> str:
    return ".".join(key for key in path if isinstance(key, str))
