"""Rewrite the tables in config/README.md from the study's schema, the stages' dataclasses and their docstrings."""

import ast
import inspect
import re
from collections import defaultdict
from dataclasses import asdict, fields, is_dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

from noisetrack.config.schema import NoiseSettings, StudySettings
from noisetrack.pipeline.algorithms import ALGORITHMS, find_algorithm

PAGE = Path(__file__).parents[1] / "config/README.md"


@cache
def read_docstrings(owner):
    """Return the docstring of each attribute that the class `owner` itself documents."""
    statements = ast.parse(inspect.getsource(owner)).body[0].body
    return {
        declaration.target.id: " ".join(docstring.value.value.split())
        for declaration, docstring in pairwise(statements)
        if isinstance(declaration, ast.AnnAssign) and isinstance(docstring, ast.Expr)
    }


def find_meaning(owner, name):
    for base in owner.__mro__:
        if base.__module__.startswith("noisetrack") and name in read_docstrings(base):
            return read_docstrings(base)[name]
    raise LookupError(f"{owner.__name__}.{name} has no docstring. Explain the setting below its declaration.")


def format_default(value, *, none_label="auto"):
    if isinstance(value, NoiseSettings):
        return value.name
    if isinstance(value, BaseModel) or is_dataclass(value):
        values = dict(value) if isinstance(value, BaseModel) else asdict(value)
        settings = [(key, item) for key, item in values.items() if item not in (None, ())]
        return "{" + ", ".join(f"{key}: {format_default(item)}" for key, item in settings) + "}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(format_default, value))}]"
    if isinstance(value, float):
        return f"{value:g}"
    return none_label if value is None else str(value).lower()


def list_algorithms():
    return [(stage, name, find_algorithm(stage, name, stage)) for stage in ALGORITHMS for name in ALGORITHMS[stage]]


def format_keys(section):
    yield "| Key | Default | Meaning |\n| --- | --- | --- |"
    for key, field in section.model_fields.items():
        default = "" if field.is_required() else format_default(field.default, none_label="")
        default_cell = "" if default in ("", "[]", "{}") else f"`{default}`"
        yield f"| `{key}` | {default_cell} | {find_meaning(section, key)} |"


def format_defaults():
    yield "| Stage | Algorithm | Settings and their defaults |\n| --- | --- | --- |"
    for stage, name, algorithm in list_algorithms():
        settings = [f"`{field.name}` {format_default(field.default)}" for field in fields(algorithm)]
        yield f"| `{stage}` | `{name}` | {', '.join(settings)} |"


def format_meanings():
    """A setting's algorithms are named only if it has several meanings."""
    algorithms = defaultdict(lambda: defaultdict(dict))
    for _, name, algorithm in list_algorithms():
        for field in fields(algorithm):
            algorithms[field.name][find_meaning(algorithm, field.name)][name] = None
    yield "| Setting | Meaning |\n| --- | --- |"
    for setting, meanings in sorted(algorithms.items()):
        common_meaning = max(meanings, key=lambda meaning: len(meanings[meaning]))
        for meaning, names in meanings.items():
            is_general = meaning == common_meaning and (len(meanings) == 1 or len(names) > 3)
            scope = "" if is_general else " of " + ", ".join(f"`{name}`" for name in names)
            yield f"| `{setting}`{scope} | {meaning} |"


def update_page(page):
    """Return `page` with the table after each `<!-- NAME -->` replaced."""
    tables = {
        "study": format_keys(StudySettings),
        "noise": format_keys(NoiseSettings),
        "defaults": format_defaults(),
        "meanings": format_meanings(),
    }
    return re.sub(
        r"<!-- (\w+) -->(\n(\n\|.*)+)?", lambda match: "\n".join([f"<!-- {match[1]} -->\n", *tables[match[1]]]), page
    )


if __name__ == "__main__":
    PAGE.write_text(update_page(PAGE.read_text("utf-8")), "utf-8")
