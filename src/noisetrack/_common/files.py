"""Users' paths, and atomic writes: a file is either complete or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which is renamed to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def remove_temporary_files(path: Path) -> None:
    """Remove what a killed `replace_atomically(path)` left. That of 2.5.npz is not one of 5.npz."""
    for temporary_path in path.parent.glob(f".*.{path.name}"):
        if temporary_path.name[1:].removesuffix(f".{path.name}").isdecimal():
            temporary_path.unlink()


def expand_home(path: str | Path) -> Path:
    """Like `Path.expanduser`, which raises for an unknown user. Such a path is kept, and then is not found."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replace_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")
