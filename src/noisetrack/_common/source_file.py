"""A user's input file, identified by its content."""

from dataclasses import dataclass, field
from pathlib import Path

from noisetrack._common.digests import digest_file


@dataclass(frozen=True)
class SourceFile:
    """Its `repr` omits the path, so that moving the file recomputes nothing."""

    path: Path = field(repr=False)
    digest: str

    @classmethod
    def from_path(cls, path: Path) -> SourceFile:
        return cls(path, digest_file(path))
