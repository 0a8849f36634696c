"""Records of finished jobs: the one mechanism that decides whether a result is outdated.

A record has a digest of the job's own settings and code, and the SHA-256 of each file that it read and wrote.
Nothing is recursive: Snakemake reruns whatever follows an outdated job.
"""

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from noisetrack._common.digests import digest_file, digest_values
from noisetrack._common.files import write_text
from noisetrack.jobs.paths import ResultPaths

_SUFFIX = ".record"
_VERSION_1_DIRECTORY = ".fingerprints"


@dataclass(frozen=True)
class Record:
    """Inputs and outputs are relative to the study's results, so that a moved directory stays current."""

    outputs: dict[str, str]
    digest: str = ""
    """Empty while the job is unfinished. The record then only claims the outputs."""
    inputs: dict[str, str] = field(default_factory=dict)
    opened: dict[str, str] = field(default_factory=dict)
    """What the user's code read, relative to the study's directory."""
    finish_time_ns: int = 0


def digest_dependency(path: str | Path) -> str:
    """Return the digest of a file's content, or of a directory's list of names."""
    try:
        return digest_values(sorted(os.listdir(path)))  # noqa: PTH208
    except OSError:
        return digest_file(path)


class RecordStore:
    """A study's records, by the name of each job's first output."""

    def __init__(self, paths: ResultPaths, study_directory: Path) -> None:
        self._paths = paths
        self._root = f"{paths.shared}/"
        self._study_directory = study_directory
        self.records: dict[str, Record] = {}

    def to_name(self, path: str | Path) -> str:
        return str(path).removeprefix(self._root)

    def to_path(self, name: str) -> str:
        return os.path.join(self._root, name)  # noqa: PTH118  An idle run makes 20,000 of these.

    def load(self) -> None:
        """Read all records. A damaged one is treated as unfinished."""
        for fingerprint_path in (self._paths.shared / _VERSION_1_DIRECTORY).rglob("sizes.json"):
            self._claim_version_1_outputs(fingerprint_path)
        prefix_length = len(f"{self._paths.records}/")
        for directory, _, file_names in os.walk(self._paths.records):
            for path in (f"{directory}/{name}" for name in file_names if name.endswith(_SUFFIX) and name[0] != "."):
                name = path[prefix_length:].removesuffix(_SUFFIX)
                try:
                    with open(path, "rb") as file:  # noqa: PTH123
                        self.records[name] = Record(**json.loads(file.read()))
                except ValueError, TypeError:
                    self.records[name] = Record({name: ""})

    def _claim_version_1_outputs(self, sizes_path: Path) -> None:
        """Format version 1 listed each job's outputs in a file of their sizes."""
        name = sizes_path.parent.relative_to(self._paths.shared / _VERSION_1_DIRECTORY)
        with suppress(ValueError):
            outputs = {name.with_name(output).as_posix(): "" for output in json.loads(sizes_path.read_bytes())}
            outputs = {output: digest_file(self.to_path(output)) for output in outputs}
            self.records[name.as_posix()] = Record(outputs)

    def finish_migration(self) -> None:
        """Replace version 1's fingerprints with the records that were read from them."""
        if (directory := self._paths.shared / _VERSION_1_DIRECTORY).exists():
            for name, record in self.records.items():
                self.save(name, record)
            shutil.rmtree(directory)

    def save(self, name: str, record: Record) -> None:
        write_text(self._paths.records / f"{name}{_SUFFIX}", json.dumps(vars(record)))
        self.records[name] = record

    def remove(self, name: str) -> None:
        (self._paths.records / f"{name}{_SUFFIX}").unlink(missing_ok=True)
        del self.records[name]

    def digest_files(self, paths: Iterable[str]) -> dict[str, str]:
        return {self.to_name(path): digest_file(path) for path in paths}

    def name_opened_files(self, digests: Mapping[str, str]) -> dict[str, str]:
        return {os.path.relpath(path, self._study_directory): digest for path, digest in digests.items()}

    def is_current(self, name: str, job_digest: str) -> bool:
        """Whether running the job again would give the files that are there."""
        record = self.records.get(name)
        if record is None or record.digest != job_digest:
            return False
        files = record.inputs | record.outputs
        return all(digest_file(self.to_path(file)) == digest for file, digest in files.items()) and all(
            digest_dependency(os.path.normpath(self._study_directory / file)) == digest
            for file, digest in record.opened.items()
        )
