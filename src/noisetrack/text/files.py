"""Read text files, and normalize the labels and paths in them."""

import json
import lzma
import os
import unicodedata
import zlib
from collections.abc import Callable
from compression import bz2, gzip, zstd
from pathlib import Path
from typing import Any

from noisetrack.errors import InputError

MAX_TEXT_MEGABYTES = 200

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zst": zstd.open}


def read_lines(path: Path) -> list[str]:
    """Return the lines of a UTF-8, UTF-16 or UTF-32 file, which may be compressed (.gz, .bz2, .xz, .zst).

    A legacy code page is refused: its bytes do not say which one it is, and a wrong guess changes words.
    """
    content = _read_bytes(path)
    try:
        return _split_lines(content.decode(json.detect_encoding(content)))
    except UnicodeDecodeError as error:
        line_number = len(_split_lines(error.object[: error.start].decode(error.encoding)))
        raise InputError(
            f"{path}, line {line_number}: byte 0x{error.object[error.start]:02X} is not {error.encoding.upper()} text. "
            "The file is binary, or its encoding is a legacy code page such as Windows-1252 or Latin-1. Save it as "
            "UTF-8 (in Excel: CSV UTF-8; in a shell: iconv -f CODE_PAGE -t UTF-8)."
        ) from None


def _read_bytes(path: Path) -> bytes:
    byte_limit = MAX_TEXT_MEGABYTES << 20
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            content = file.read(byte_limit + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path}: {error.strerror}. Correct the path.") from None
        raise InputError(f"{path} cannot be decompressed ({error}). Copy it again, or correct its suffix.") from None
    if len(content) > byte_limit:
        raise InputError(f"{path} is over the limit of {MAX_TEXT_MEGABYTES} MB of text. Give a smaller file.")
    return content


def _split_lines(text: str) -> list[str]:
    # Files joined by `cat` have a byte order mark at the start of each.
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def normalize_label(text: str) -> str:
    """Return an id or a speaker's name in NFC form, with single ASCII spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def resolve_audio_path(directory: Path, listed_path: str) -> Path:
    """Return `directory / listed_path`, or its existing spelling with POSIX separators or in another Unicode form."""
    if listed_path.isascii() and "\\" not in listed_path:
        return directory / listed_path
    posix_path = listed_path.replace("\\", "/")
    for spelling in (listed_path, unicodedata.normalize("NFC", posix_path), unicodedata.normalize("NFD", posix_path)):
        if os.path.isfile(directory / spelling):  # noqa: PTH113  Path.is_file raises on an overlong name.
            return directory / spelling
    return directory / listed_path
