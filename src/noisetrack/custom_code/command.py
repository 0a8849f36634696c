"""A user's program with its arguments. It is never run through a shell. docs/pretrained.md gives the contract."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from noisetrack._common.digests import digest_file, digest_path, digest_values
from noisetrack._common.files import expand_home
from noisetrack.custom_code.dependencies import digest_custom_code, find_named_paths
from noisetrack.errors import InputError

_MAX_SCRIPT_BYTES = 1 << 20
_OUTPUT_REDIRECTION = re.compile(r""">+\s*(?:"[^"]*"|'[^']*'|[^\s;|])+""")
_SCRIPT_WORD = re.compile(r"[\w./+-]+")


@dataclass(frozen=True)
class CustomCommand:
    """Its `repr` and equality depend neither on the study's location nor on the method's name."""

    arguments: tuple[str, ...]
    digest: str
    study_directory: Path = field(repr=False, compare=False)
    config_key: str = field(repr=False, compare=False)

    @classmethod
    def from_config(
        cls, command: object, *, placeholders: Sequence[str], study_directory: Path, config_key: str
    ) -> CustomCommand:
        """`command` is a list of arguments, or text that is split as a shell would. It must have each placeholder."""
        try:
            arguments = shlex.split(command) if isinstance(command, str) else command
        except ValueError as error:
            raise InputError(f"{config_key}.command: {error}. Write a list of arguments.") from None
        is_valid = isinstance(arguments, list | tuple) and all(type(item) in (str, int, float) for item in arguments)
        texts = tuple(map(str, arguments)) if is_valid else ()  # type: ignore[call-overload]
        if not all(any(placeholder in text for text in texts[1:]) for placeholder in placeholders):
            example = ", ".join(f'"{placeholder}"' for placeholder in placeholders)
            raise InputError(f"{config_key}.command: give a program and its arguments, as [./run.sh, {example}].")
        program = _find_program(texts[0], study_directory, config_key)
        named_values = [text.rpartition("=")[2] for text in texts[1:]]  # Also in --model=FILE.
        digest = _digest_files(
            [program, *find_named_paths([*texts[1:], *named_values], study_directory)], study_directory
        )
        return cls(texts, digest, study_directory, config_key)

    def describe(self) -> dict[str, list[str]]:
        return {"command": list(self.arguments)}

    def run(self, paths: Mapping[str, Path]) -> str:
        """Run it in the study's directory, with each placeholder replaced by its path. Return its standard output."""
        placeholder = re.compile("|".join(map(re.escape, paths)))
        arguments = [placeholder.sub(lambda match: str(paths[match[0]]), text) for text in self.arguments[1:]]
        program = _find_program(self.arguments[0], self.study_directory, self.config_key)
        try:
            process = subprocess.run(
                [program, *arguments],
                cwd=self.study_directory,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=False,
            )
        except OSError as error:
            raise self.create_error(f"cannot be started: {error.strerror}. A script requires a #! line") from None
        error_output = process.stderr.decode(errors="replace")
        sys.stderr.write(error_output)
        if status := process.returncode:
            outcome = f"exited with status {status}" if status > 0 else f"crashed ({signal.strsignal(-status)})"
            last_line = "".join(error_output.strip().splitlines()[-1:])
            raise self.create_error(f"{outcome}: {last_line:.300}" if last_line else outcome)
        return process.stdout.decode("utf-8-sig", errors="replace")

    def create_error(self, problem: str) -> InputError:
        return InputError(f"{self.config_key}: {self.arguments[0]} {problem.removesuffix('.')}.")


def _find_program(name: str, study_directory: Path, config_key: str) -> Path:
    """A name with no slash is looked up in PATH, and then in the study's directory."""
    if "/" not in name and (found := shutil.which(name)):
        return Path(found).absolute()
    path = (study_directory / expand_home(name)).absolute()
    if not os.path.isfile(path):  # noqa: PTH113  pathlib raises for a name that is too long.
        raise InputError(f"{config_key}: the program '{name}' is neither in PATH nor in {study_directory}.")
    if not os.access(path, os.X_OK):
        raise InputError(
            f"{config_key}: {path} is not executable. Run 'chmod +x' on it, or name its interpreter first."
        )
    return path


def _digest_files(paths: Iterable[Path], study_directory: Path) -> str:
    """Cover `paths`, and what the scripts among them import or name: what a program opens cannot be observed."""
    pending = list(dict.fromkeys(path.resolve() for path in paths))
    digests = []
    for path in pending:
        if path.is_dir():
            digests.append(digest_path(path))
        elif path.suffix == ".py":
            digests.append(digest_custom_code(str(path), {}, study_directory))
        else:
            digests.append(digest_file(path))
            pending += [named for named in _list_script_files(path, study_directory) if named not in pending]
    return digest_values(digests)


def _list_script_files(path: Path, study_directory: Path) -> list[Path]:
    """Return the files that a shell script names, except those that it redirects its output to."""
    if not path.is_file() or path.stat().st_size > _MAX_SCRIPT_BYTES:
        return []
    text = path.read_text(errors="replace")
    if not (text.startswith("#!") or path.suffix == ".sh"):
        return []
    words = sorted(set(_SCRIPT_WORD.findall(_OUTPUT_REDIRECTION.sub("", text))))
    # "$(dirname "$0")/model.bin" leaves the word /model.bin.
    candidates = [item for word in words for item in (study_directory / word, path.parent / word.lstrip("/"))]
    return list(dict.fromkeys(item.resolve() for item in candidates if os.path.isfile(item)))  # noqa: PTH113
