"""Read a study's file as YAML 1.2, within limits on its size."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from noisetrack.errors import InputError

_TYPED_SCALAR = re.compile(r"(?i:true|false|null)|[-+]?\d*\.?\d+([eE][-+]?\d+)?")
_MAX_BYTES = 1 << 20
_MAX_DEPTH = 30
_MAX_VALUES = 200_000
"""After aliases are expanded."""


def parse_yaml(text: bytes) -> Any:
    return YAML(typ="safe", pure=True).load(text)


def restore_scalar_types(value: Any) -> Any:
    """Return `--config` values with their numbers and booleans, which Snakemake leaves as text in a list or mapping."""
    if isinstance(value, Mapping):
        return {key: item if key == "command" else restore_scalar_types(item) for key, item in value.items()}
    if isinstance(value, list):
        return [restore_scalar_types(item) for item in value]
    return parse_yaml(value.encode()) if isinstance(value, str) and _TYPED_SCALAR.fullmatch(value) else value


def read_study_file(path: Path) -> dict[str, Any]:
    """Return the file's top-level mapping."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is over the limit of 1 MB. Give the study's YAML file.")
        text = path.read_bytes()
        _check_size(text, path)
        content = parse_yaml(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a study's YAML file.") from None
    except MarkedYAMLError as error:
        line_number = error.problem_mark.line + 1 if error.problem_mark else 1
        if isinstance(error, DuplicateKeyError):
            problem = f"{error.problem.partition(' with value')[0]}. Keep one."
        else:
            problem = f"{error.problem}. Indent with spaces, and put a space after each colon."
        raise InputError(f"{path}, line {line_number}: {problem}") from None
    except YAMLError, ValueError, TypeError:
        raise InputError(f"{path} is not YAML text. Save it as UTF-8.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no settings. Write lines such as 'methods: [cmn, vts]'.")
    return content


def _check_size(text: bytes, path: Path) -> None:
    """Measure the document on the parser's events, before any nested or repeated value is built."""
    value_count = 0
    open_collections: list[tuple[str | None, int]] = []
    anchor_sizes: dict[str | None, float] = {}
    for event in YAML(typ="safe", pure=True).parse(text):
        if isinstance(event, events.CollectionStartEvent):
            open_collections.append((event.anchor, value_count))
            anchor_sizes[event.anchor] = _MAX_VALUES  # A collection that contains itself is infinite.
        elif isinstance(event, events.CollectionEndEvent):
            anchor, first_count = open_collections.pop()
            anchor_sizes[anchor] = value_count - first_count
        elif isinstance(event, events.AliasEvent):
            value_count += int(anchor_sizes.get(event.anchor, 0))
        value_count += 1
        origin = f"{path}, line {event.start_mark.line + 1}"
        if len(open_collections) > _MAX_DEPTH:
            raise InputError(f"{origin}: nesting exceeds the limit of {_MAX_DEPTH} levels. Remove the extra brackets.")
        if value_count > _MAX_VALUES:
            raise InputError(f"{origin}: aliases expand past the limit of {_MAX_VALUES} values. Write the values out.")
