"""Import a user's file or module, isolated from the files of other directories."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from noisetrack._common.digests import digest_values
from noisetrack.custom_code.dependencies import OpenedFiles


@dataclass
class Namespace:
    """The state of one version of a user's code. Two directories may each have a `util.py`."""

    source: str
    """The absolute path of a .py file, or the name of an installed module."""
    working_directory: Path
    modules: dict[str, ModuleType] = field(default_factory=dict)
    """The modules that were imported from the file's directory."""
    _main_module: ModuleType | None = None

    @property
    def _directory(self) -> str | None:
        return str(Path(self.source).parent) if self.source.endswith(".py") else None

    @cached_property
    def opened_files(self) -> OpenedFiles:
        return OpenedFiles(self._directory)

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Run a block in the code's working directory, with its sibling modules importable."""
        caller_directory = Path.cwd()
        did_skip_bytecode = sys.dont_write_bytecode
        sys.dont_write_bytecode = True  # Bytecode does not detect an edit within the same second.
        os.chdir(self.working_directory)
        try:
            with self._expose_modules(), self.opened_files.track():
                yield
        finally:
            self.working_directory = Path.cwd()
            os.chdir(caller_directory)
            sys.dont_write_bytecode = did_skip_bytecode

    @contextmanager
    def _expose_modules(self) -> Iterator[None]:
        if not (directory := self._directory):
            yield
            return
        shadowed_modules = {name: sys.modules[name] for name in self.modules.keys() & sys.modules.keys()}
        sys.modules.update(self.modules)
        module_count = len(sys.modules)
        sys.path.append(directory)
        try:
            yield
        finally:
            if directory in sys.path:
                sys.path.remove(directory)
            for name in list(sys.modules)[module_count:] if len(sys.modules) > module_count else ():
                if self._is_sibling(name, directory):
                    self.modules[name] = sys.modules[name]
            for name in self.modules:
                sys.modules.pop(name, None)
            sys.modules.update(shadowed_modules)

    def _is_sibling(self, name: str, directory: str) -> bool:
        """Whether the module's top-level package is a source file or a directory directly in `directory`."""
        top_name = name.partition(".")[0]
        spec = vars(sys.modules[top_name]).get("__spec__") if top_name in sys.modules else None
        if spec is None:
            return False
        locations = list(spec.submodule_search_locations or [spec.origin or ""])
        return any(location in (f"{directory}/{top_name}", f"{directory}/{top_name}.py") for location in locations)

    def load_module(self) -> ModuleType:
        """Import the source once. The namespace must be active."""
        if self._main_module is None:
            self._main_module = self._import_file() if self._directory else import_module(self.source)
        return self._main_module

    def _import_file(self) -> ModuleType:
        """The module keeps its file's name where that is free, so that child processes can import it."""
        name = Path(self.source).stem
        other_spec = PathFinder.find_spec(name)
        is_taken = name in sys.modules or name in sys.stdlib_module_names or "." in name
        if is_taken or (other_spec and other_spec.origin != self.source):
            name = f"custom_code_{digest_values(self.source)}"
        spec = spec_from_file_location(name, self.source)
        assert spec
        module = module_from_spec(spec)
        sys.modules[name] = self.modules[name] = module
        exec(compile(Path(self.source).read_bytes(), self.source, "exec", dont_inherit=True), vars(module))
        return module


@cache
def get_namespace(source: str, study_directory: Path, digest: str) -> Namespace:
    """Return the namespace of `source`. A new `digest` imports the code again."""
    return Namespace(source, study_directory if study_directory.is_dir() else Path.cwd())
