"""Downloads of pinned data. A file reaches its final path only when it is complete and verified."""

import os
import re
import shutil
import socket
import tarfile
import tempfile
from pathlib import Path, PurePosixPath
from typing import IO

import psutil
import requests
import tenacity

from noisetrack._common.digests import digest_files
from noisetrack.data.sources import Source
from noisetrack.errors import InputError

_TIMEOUT_SECONDS = 60
_MAX_ATTEMPTS = 4
_TRANSIENT_STATUS_CODES = (408, 429, 500, 502, 503, 504)
_STAGING_PREFIX = f".download-{socket.gethostname()}-"
_INDEXED_MEMBER = re.compile(r"wav(/[\w-]+)+\.wav")


def download_source(source: Source, data_dir: Path) -> None:
    """Download `source` unless `data_dir` has it. Existing files are never overwritten."""
    _remove_abandoned_staging(data_dir)
    if source.is_present(data_dir):
        return
    destination = data_dir / source.relative_path
    try:
        data_dir.mkdir(parents=True, exist_ok=True)
        # The transfer goes to an unnamed file, which the system frees even after SIGKILL.
        with tempfile.TemporaryFile(dir=data_dir) as download:
            fetch_url(source.url, download)
            download.seek(0)
            with tempfile.TemporaryDirectory(prefix=f"{_STAGING_PREFIX}{os.getpid()}-", dir=data_dir) as name:
                _unpack_and_verify(source, download, Path(name))
                _move_missing_files(Path(name) / source.relative_path, destination)
    except (OSError, EOFError, tarfile.TarError) as error:
        directory = source.archive_directory or "top directory"
        remedy = f"unpack the contents of its {directory} into" if source.members else "save it as"
        raise InputError(
            f"Could not download {source.url} ({error}).\nRun again, or fetch it yourself and {remedy} {destination}."
        ) from None
    source.is_present(data_dir)  # Raises if a file that was already there differs from the pinned one.


def _is_transient(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in _TRANSIENT_STATUS_CODES
    return isinstance(error, requests.RequestException)


@tenacity.retry(
    retry=tenacity.retry_if_exception(_is_transient),
    stop=tenacity.stop_after_attempt(_MAX_ATTEMPTS),
    wait=tenacity.wait_exponential(),
    reraise=True,
)
def fetch_url(url: str, file: IO[bytes]) -> None:
    """Replace the contents of `file` with the body at `url`."""
    file.seek(0)
    file.truncate()
    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        file.writelines(response.iter_content(1 << 16))


def _remove_abandoned_staging(data_dir: Path) -> None:
    """Remove the staging directories of this host's processes that were killed while unpacking."""
    for directory in data_dir.glob(".download-*"):
        owner = re.fullmatch(rf"{re.escape(_STAGING_PREFIX)}(\d+)-\w+", directory.name)
        if owner and not psutil.pid_exists(int(owner[1])):
            shutil.rmtree(directory, ignore_errors=True)


def _unpack_and_verify(source: Source, download: IO[bytes], staging_directory: Path) -> None:
    staged_path = staging_directory / source.relative_path
    if source.members:
        expected_names = set(source.members)
        with tarfile.open(fileobj=download) as archive:
            for member in archive:
                archive_path = member.name.partition("/")[2]
                if not archive_path.startswith(source.archive_directory):
                    continue
                name = archive_path.removeprefix(source.archive_directory)
                is_indexed = source.indexes and _INDEXED_MEMBER.fullmatch(name)
                matches_pattern = source.pattern and PurePosixPath(name).full_match(source.pattern)
                is_expected = name in expected_names or is_indexed or matches_pattern
                if is_expected and member.isfile() and (content := archive.extractfile(member)):
                    _copy_to_path(content, staged_path / name)
    else:
        _copy_to_path(download, staged_path)
    digest = digest_files(source.list_paths(staging_directory))
    if digest != source.digest:
        raise OSError(f"SHA-256 mismatch for {source.url}: expected {source.digest}, got {digest}")


def _copy_to_path(content: IO[bytes], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.read())


def _move_missing_files(staged_path: Path, destination: Path) -> None:
    if not destination.exists():
        destination.parent.mkdir(parents=True, exist_ok=True)
        staged_path.rename(destination)
    elif staged_path.is_dir():
        for child in list(staged_path.iterdir()):
            _move_missing_files(child, destination / child.name)
