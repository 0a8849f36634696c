"""A user's list of recordings, before any audio is read."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from noisetrack.text.files import normalize_label, resolve_audio_path
from noisetrack.text.normalizers import TextNormalizer

NO_SPEAKER = "unknown"
DEFAULT_NORMALIZER = TextNormalizer()

Span = tuple[float, float | None]
"""Start and end within a file, in seconds. An end of None is the file's own."""
WHOLE_FILE: Span = (0.0, None)

_CHANNEL_NAMES = {"a": 0, "b": 1, "l": 0, "r": 1, "left": 0, "right": 1}


@dataclass(frozen=True)
class ManifestEntry:
    id: str
    speaker: str
    text: str
    """The transcript as it was listed."""
    words: tuple[str, ...]
    """The words to train on. Empty for a clip with no speech."""
    path: Path
    origin: str
    """The file and line that list it."""
    span: Span = WHOLE_FILE
    channel: int | None = None
    """Counted from 0. None mixes the file's channels."""
    attributes: dict[str, str] = field(default_factory=dict, hash=False)
    """The manifest's other columns, such as accent."""


@dataclass
class Manifest:
    normalizer: TextNormalizer = DEFAULT_NORMALIZER
    entries: list[ManifestEntry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Each starts with its file and line. They are collected so that the user can correct all at once."""

    def add_entry(
        self,
        utterance_id: str,
        *,
        speaker: str,
        text: str,
        path: Path,
        origin: str,
        span: Span = WHOLE_FILE,
        channel: int | None = None,
        attributes: Mapping[str, str] = {},
    ) -> None:
        """Append an entry, with its labels normalized and its transcript split into words."""
        if "\0" in str(path):
            self.problems.append(f"{origin}: the path has a NUL character. Correct it, or remove the line.")
            return
        entry = ManifestEntry(
            id=normalize_label(utterance_id),
            speaker=normalize_label(speaker) or NO_SPEAKER,
            text=text,
            words=self.normalizer.split_words(text),
            path=path,
            origin=origin,
            span=span,
            channel=channel,
            attributes=dict(attributes),
        )
        self.entries.append(entry)


def parse_channel(text: str) -> int | None:
    """Return the index of a channel written as 0, 1, ..., A, B, left or right. None if it is none of these."""
    digits = text.removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) <= 3 else _CHANNEL_NAMES.get(text.lower())


def resolve_recipe_path(directory: Path, listed_path: str) -> Path:
    """Resolve a path of Kaldi's or lhotse's. It starts from the recipe, which is usually two above `directory`."""
    parent = directory.absolute().parent
    for base in (directory, parent.parent, Path.cwd(), parent):
        if os.path.isfile(path := resolve_audio_path(base, listed_path)):  # noqa: PTH113
            return path
    return directory / listed_path
