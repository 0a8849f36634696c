"""A user's function or class with its settings. docs/own-method.md gives the contract."""

import inspect
import json
import os
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache, partial
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from noisetrack._common.arrays import Array, to_float32
from noisetrack._common.files import expand_home
from noisetrack._common.progress import report_activity
from noisetrack.custom_code.dependencies import digest_custom_code, list_library_versions
from noisetrack.custom_code.loading import Namespace, get_namespace
from noisetrack.errors import InputError

utterance_ids: ContextVar[tuple[str, ...]] = ContextVar("utterance_ids", default=())
"""The utterances that are being processed, for error messages. The user's code does not receive them."""


def is_custom(algorithm: str) -> bool:
    """Whether `algorithm` has the form FILE.py:NAME or PACKAGE.MODULE:NAME."""
    return ":" in algorithm


@dataclass(frozen=True)
class CustomFunction:
    """Its `repr` and equality depend neither on the study's location nor on the method's name."""

    source: str
    """A .py file relative to `study_directory`, or a module's name."""
    name: str
    settings: str
    """Its keyword arguments, as JSON."""
    digest: str
    study_directory: Path = field(repr=False, compare=False)
    config_key: str = field(repr=False, compare=False)
    library_versions: tuple[str, ...] = ()
    """An upgrade reruns its jobs. It is not part of `digest`, so that a stored method still loads."""

    @classmethod
    def from_config(
        cls, algorithm: str, settings: Mapping[str, Any], *, study_directory: Path, config_key: str
    ) -> CustomFunction:
        source, _, name = algorithm.strip().rpartition(":")
        location = source
        if source.endswith(".py"):
            location = os.path.normpath(study_directory / expand_home(source))
            source = os.path.relpath(location, study_directory)
        digest = digest_custom_code(location, settings, study_directory)
        settings_json = json.dumps(settings, default=str)
        return cls(source, name, settings_json, digest, study_directory, config_key, list_library_versions(location))

    def describe(self) -> dict[str, Any]:
        """Return the algorithm and its settings, as a study gives them."""
        return {"algorithm": f"{self.source}:{self.name}", **json.loads(self.settings)}

    @property
    def _namespace(self) -> Namespace:
        location = os.path.normpath(self.study_directory / self.source) if self.source.endswith(".py") else self.source
        return get_namespace(location, self.study_directory, self.digest)

    def check_source_exists(self) -> None:
        """Raise InputError unless the file or the top-level package exists. Nothing is imported."""
        if self.source.endswith(".py"):
            if not os.path.isfile(self._namespace.source):  # noqa: PTH113  pathlib raises for a name that is too long.
                raise InputError(f"{self.config_key}: {self._namespace.source} does not exist. Correct the path.")
        elif not ((package := self.source.partition(".")[0]).isidentifier() and find_spec(package)):
            raise InputError(
                f"{self.config_key}: the module '{package}' is not installed. Install it, or give FILE.py:NAME."
            )

    def list_opened_files(self) -> list[str]:
        return self._namespace.opened_files.list_paths()

    def load(self) -> Any:
        """Import and return the function or the class."""
        with self._guard(f"importing {self.source}"):
            module = self._namespace.load_module()
        try:
            return attrgetter(self.name)(module)
        except AttributeError:
            raise InputError(
                f"{self.config_key}: {self.source} has no '{self.name}'. Name a function or a class in it."
            ) from None

    def has_parameter(self, name: str) -> bool:
        return name in self._get_signature().parameters

    def _get_signature(self) -> inspect.Signature:
        try:
            return inspect.signature(self.load())
        except TypeError, ValueError:
            raise self.create_error("is not a Python function or class") from None

    def check_signature(self, *, argument_count: int, optional_names: tuple[str, ...] = ()) -> None:
        """Raise InputError unless the code accepts its settings and `argument_count` positional arguments."""
        signature = self._get_signature()
        arguments = [] if inspect.isclass(self.load()) else [None] * argument_count
        optional = {name: None for name in optional_names if name in signature.parameters}
        try:
            signature.bind(*arguments, **optional | json.loads(self.settings))
        except TypeError as error:
            raise InputError(f"{self.config_key}: the settings do not fit {self.name}{signature}: {error}.") from None

    def bind(self, **optional: Any) -> Callable[..., Any]:
        """Return the callable with its settings, and with those of `optional` that it has a parameter for.

        A class is instantiated here. Errors of the result are raised as InputError.
        """
        code = self.load()
        keywords = {name: value for name, value in optional.items() if self.has_parameter(name)}
        keywords |= json.loads(self.settings)
        function = self._call(code, **keywords) if inspect.isclass(code) else partial(code, **keywords)
        return partial(self._call, function)

    def bind_once(self) -> Callable[..., Any]:
        """Like `bind`, but later jobs of this process share a class's instance, and so the model that it loaded."""
        return _bind_cached(self, self.study_directory, self.config_key)

    def _call(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        with self._guard(f"{self.name} in {self.source}"):
            return function(*arguments, **keywords)

    @contextmanager
    def _guard(self, subject: str) -> Iterator[None]:
        report_activity(f"{self.config_key}: {subject}{_describe_utterance()}")
        try:
            with self._namespace.activate():
                yield
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            source_name = Path(self.source).name
            line_numbers = [frame.lineno for frame in frames if Path(frame.filename).name == source_name]
            line = f" at line {line_numbers[-1]}" if line_numbers else ""
            raise InputError(f"{self.config_key}: {subject} raised {error!r}{line}{_describe_utterance()}.") from error
        finally:
            report_activity("")

    def create_error(self, problem: str) -> InputError:
        return InputError(f"{self.config_key}: {self.name} in {self.source} {problem}{_describe_utterance()}.")

    def validate_array(self, result: Any, shape: tuple[int | None, ...]) -> Array:
        """Return `result` as float32 if it is finite and has `shape`, in which None stands for any size."""
        if not isinstance(result, np.ndarray) or result.dtype.kind not in "fiu":
            raise self.create_error(f"must return an array of real numbers, and returned {result!r:.60}")
        sizes = zip(result.shape, shape, strict=False)
        if (
            result.ndim != len(shape)
            or not result.size
            or any(expected not in (size, None) for size, expected in sizes)
        ):
            raise self.create_error(f"must return shape {shape}, and returned {result.shape}")
        values = to_float32(result)
        if not np.isfinite(values).all():
            raise self.create_error("returned NaN or infinite values")
        return values


@lru_cache(maxsize=8)
def _bind_cached(function: CustomFunction, study_directory: Path, config_key: str) -> Callable[..., Any]:
    """The other arguments are the fields that equality ignores."""
    return function.bind()


def _describe_utterance() -> str:
    ids = utterance_ids.get()
    return f", on the utterance '{ids[0]}'" if ids else ""
