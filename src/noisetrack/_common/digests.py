"""SHA-256 digests of values and files."""

import hashlib
import json
import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from noisetrack._common.files import write_text

MISSING = "missing"
"""The digest of a path that cannot be read."""
_TIMESTAMP_RESOLUTION_NS = 50_000_000
_COARSE_TIMESTAMP_RESOLUTION_NS = 2_000_000_000

_file_digests: dict[str, tuple[str, str]] = {}
"""By absolute path: the file's status when it was read, and its digest."""


def digest_values(*values: object) -> str:
    """Return 16 hexadecimal digits that identify the `repr` of `values`."""
    return hashlib.sha256(repr(values).encode(errors="backslashreplace")).hexdigest()[:16]


def digest_file(path: str | Path) -> str:
    """Return the SHA-256 of a regular file, or MISSING. The file is read again only if its status has changed."""
    key = os.path.abspath(path)  # noqa: PTH100  pathlib would triple the time of a cache hit.
    try:
        status = os.stat(key)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            return MISSING
        # ctime cannot be set back, so it reveals a file that was replaced with its old size and mtime.
        signature = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if (cached := _file_digests.get(key)) and cached[0] == signature:
            return cached[1]
        can_cache = _has_settled(status.st_ctime_ns)
        with Path(key).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError, ValueError:
        return MISSING
    if can_cache:
        _file_digests[key] = signature, digest
    return digest


def _has_settled(change_time_ns: int) -> bool:
    """Whether another write would give the file a different timestamp."""
    is_coarse = change_time_ns % 1_000_000 == 0
    resolution = _COARSE_TIMESTAMP_RESOLUTION_NS if is_coarse else _TIMESTAMP_RESOLUTION_NS
    return time.time_ns() - change_time_ns > resolution


def digest_files(paths: Iterable[str | Path]) -> str:
    """Return the SHA-256 of one file, or of several files' digests in order."""
    digests = [digest_file(path) for path in paths]
    return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()


def digest_path(path: str | Path) -> str:
    """Return the digest of a file, or of the names and contents of the visible files under a directory."""
    if not os.path.isdir(path):  # noqa: PTH112
        return digest_file(path)
    names = sorted(child.relative_to(path) for child in Path(path).rglob("*", recurse_symlinks=True))
    visible_names = [name for name in names if not any(part.startswith((".", "__pycache__")) for part in name.parts)]
    return digest_values([(name.as_posix(), digest_file(Path(path, name))) for name in visible_names])


def load_digest_cache(path: Path) -> None:
    """Read the digests that an earlier process saved. A missing or damaged cache is ignored."""
    with suppress(OSError, ValueError):
        _file_digests.update(json.loads(path.read_bytes()))


def save_digest_cache(path: Path) -> None:
    with suppress(OSError):
        write_text(path, json.dumps(dict(_file_digests)))
