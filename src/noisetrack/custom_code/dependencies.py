"""The files that a user's code depends on: those that it names, and those that it opens."""

import ast
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec, source_from_cache
from pathlib import Path
from typing import Any

from noisetrack._common.cache import ensure_writable_cache
from noisetrack._common.digests import digest_file, digest_path, digest_values
from noisetrack._common.files import expand_home
from noisetrack._common.progress import report_dependency
from noisetrack._common.source_digests import find_imported_files

_IGNORED_DIRECTORIES = tuple(
    f"{directory}/"
    for directory in (
        sys.prefix,
        sys.base_prefix,
        Path(__file__).parents[1],
        "/proc",
        "/sys",
        "/dev",
        ensure_writable_cache(),
    )
)
_MAX_PATH_LENGTH = 1000
_WRITING_MODES = ("w", "wb", "wt", "w+", "a", "ab", "at", "a+")
_WEIGHT_SUFFIXES = (".bin", ".gguf", ".onnx", ".safetensors")
"""In a directory that the code names, such as a model's, which native libraries read."""


def digest_custom_code(source: str, settings: Mapping[str, Any], study_directory: Path) -> str:
    """Return the digest of the code, of the local modules that it imports, and of the files that it names.

    A file is named by a setting, or by a string literal in the code: audit events miss files that C code opens.
    """
    code_paths = _list_code_files(source)
    literal_paths = [
        directory / literal
        for path in (code_paths if source.endswith(".py") else ())
        for literal in _list_string_literals(path)
        for directory in (path.parent, study_directory)
    ]
    literal_paths += [
        child
        for path in literal_paths
        if os.path.isdir(path)  # noqa: PTH112
        for child in sorted(path.glob("*"))
        if child.suffix in _WEIGHT_SUFFIXES
    ]
    return digest_values(
        [digest_file(path) for path in code_paths],
        [digest_file(path) for path in literal_paths if os.path.isfile(path)],  # noqa: PTH113
        [digest_path(path) for path in find_named_paths(settings, study_directory)],
    )


def list_library_versions(source: str) -> tuple[str, ...]:
    """Return "NAME==VERSION" for each installed distribution that the file `source` or its siblings import."""
    if not source.endswith(".py"):
        return ()
    top_names = set()

    def find_files(name: str, _: Any) -> list[Path]:
        top_names.add(name.partition(".")[0])
        return _find_sibling_files(name, Path(source).parent)

    find_imported_files(Path(source), find_files)
    libraries = {library for name in top_names - sys.stdlib_module_names for library in _find_distributions(name)}
    return tuple(f"{library}=={metadata.version(library)}" for library in sorted(libraries))


@cache
def _find_distributions(top_name: str) -> list[str]:
    """Most packages have their distribution's name. The index of the others takes a second to build."""
    if any(metadata.distributions(name=top_name)):
        return [top_name]
    return _index_distributions().get(top_name, []) if top_name and find_spec(top_name) else []


_index_distributions = cache(metadata.packages_distributions)


def find_named_paths(value: Any, study_directory: Path) -> Iterator[Path]:
    """Yield the files and directories that the strings within `value` name, except those that hold the study."""
    if isinstance(value, str):
        path = study_directory / expand_home(value)
        if os.path.exists(path) and not study_directory.resolve().is_relative_to(path.resolve()):  # noqa: PTH110
            yield path
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from find_named_paths(item, study_directory)


def _list_code_files(source: str) -> list[Path]:
    """Return a file and the siblings that it imports, or all of an installed module's top-level package."""
    if source.endswith(".py"):
        directory = Path(source).parent
        return find_imported_files(Path(source), lambda name, _: _find_sibling_files(name, directory))
    spec = None
    with suppress(ImportError, ValueError):
        spec = find_spec(source.partition(".")[0])
    if spec and spec.submodule_search_locations:
        return [path for location in spec.submodule_search_locations for path in sorted(Path(location).rglob("*.py"))]
    return [Path(spec.origin)] if spec and spec.origin else []


def _find_sibling_files(name: str, directory: Path) -> list[Path]:
    """A package counts whole, which also covers its relative imports."""
    if not (top_name := name.partition(".")[0]):
        return []
    return [*directory.glob(f"{top_name}.py"), *sorted((directory / top_name).glob("**/*.py"))]


def _list_string_literals(path: Path) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except OSError, SyntaxError, ValueError:
        return []
    written_names = {name for node in nodes if _is_writing_call(node) for name in _list_strings(ast.walk(node))}
    literals = _list_strings(nodes) - written_names
    return sorted(literal for literal in literals if len(literal) < _MAX_PATH_LENGTH and not literal.endswith(".log"))


def _list_strings(nodes: Iterable[ast.AST]) -> set[str]:
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def _is_writing_call(node: ast.AST) -> bool:
    """Whether `node` opens a file to write it. That file is the code's output, which must not change its digest."""
    if not (isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "open"):
        return False
    arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
    return not _list_strings(arguments).isdisjoint(_WRITING_MODES)


class OpenedFiles:
    """The files that one piece of code has read, and the directories that it has listed, in this process."""

    def __init__(self, directory: str | None) -> None:
        """`directory` holds the code's own modules, unless it is installed."""
        self.directory = directory
        self.paths: set[str] = set()

    def list_paths(self) -> list[str]:
        return list(self.paths | _get_tracker().module_paths)

    @contextmanager
    def track(self) -> Iterator[None]:
        """Pass what the block reads to `report_dependency`, with what earlier jobs' blocks read and may have kept."""
        tracker = _get_tracker()
        tracker.report_paths(self.paths)
        tracker.report_paths(tracker.module_paths)
        tracker.active_scopes.append(self)
        try:
            yield
        finally:
            tracker.active_scopes.pop()


class _OpenedFileTracker:
    """An audit hook that reports each file that is read, unless this process wrote it first."""

    def __init__(self) -> None:
        self.active_scopes: list[OpenedFiles] = []
        self.module_paths: set[str] = set()
        """Modules outside any code's own directory. All code shares them, and only the first import opens them."""
        self.reported_paths: set[str] = set()
        self._written_paths: set[str] = set()
        sys.addaudithook(self._handle_event)

    def _handle_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.active_scopes:
            return
        if event == "open":
            self._report(arguments[0], is_written=bool(arguments[2] & (os.O_WRONLY | os.O_CREAT)))
        elif event in ("os.listdir", "os.scandir"):
            if not sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
                self._report(arguments[0] or ".")
        elif event == "subprocess.Popen" and isinstance(arguments[1], list | tuple):
            for argument in arguments[1]:
                if os.path.isfile(argument):  # noqa: PTH113
                    self._report(argument)

    def _report(self, name: Any, *, is_written: bool = False) -> None:
        if isinstance(name, int):
            return
        path = os.path.abspath(os.fsdecode(name))  # noqa: PTH100
        if "/__pycache__/" in path:
            try:
                path = source_from_cache(path)
            except ValueError:
                return
        if path in self._written_paths or f"{path}/".startswith(_IGNORED_DIRECTORIES):
            return
        scope = self.active_scopes[-1]
        if is_written:
            self._written_paths.add(path)
        else:
            is_shared = path.endswith(".py") and not (scope.directory and path.startswith(f"{scope.directory}/"))
            (self.module_paths if is_shared else scope.paths).add(path)
            self.report_paths({path})

    def report_paths(self, paths: set[str]) -> None:
        for path in paths - self.reported_paths:
            self.reported_paths.add(path)
            report_dependency(path)


_get_tracker = cache(_OpenedFileTracker)


def reset_reported_files() -> None:
    """Start another job in this process, to which the files are reported again."""
    _get_tracker().reported_paths.clear()
