"""Arrays stored with a format version."""

import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._common.files import replace_atomically
from noisetrack.errors import InputError

FORMAT_VERSION = 2


def save_arrays(path: Path, arrays: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> None:
    """Write an .npz file. Pairs are written as they are generated, so a corpus need not fit in memory."""
    with replace_atomically(path) as temporary_path, zipfile.ZipFile(temporary_path, "w") as archive:

        def write_array(name: str, value: Any) -> None:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(value), allow_pickle=False)

        write_array("format_version", FORMAT_VERSION)
        for name, value in arrays.items() if isinstance(arrays, Mapping) else arrays:
            write_array(name, value)


class ArrayArchive(Mapping[str, Array]):
    """An .npz file whose arrays are read on access."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._translate_errors():
            self._archive = np.load(path)
            version = int(self._archive["format_version"])
        if version > FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}, from a newer noisetrack. Upgrade to open it.")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise InputError(f"{self._path} does not exist. Check the path, or run the study that makes it.") from None
        except OSError, ValueError, EOFError, LookupError, zipfile.BadZipFile:
            raise InputError(f"{self._path} is damaged or is not a noisetrack file. Run its study again.") from None

    def __getitem__(self, name: str) -> Array:
        with self._translate_errors():
            return self._archive[name]

    def __contains__(self, name: object) -> bool:
        return name in self._archive

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._archive if name != "format_version")

    def __len__(self) -> int:
        return len(self._archive) - 1


def load_arrays(path: Path) -> dict[str, Array]:
    return dict(ArrayArchive(path))
