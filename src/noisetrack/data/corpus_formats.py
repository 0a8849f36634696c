"""Recognize the format of a list of recordings, and read it."""

from pathlib import Path

from noisetrack.data.kaldi import read_kaldi
from noisetrack.data.librispeech_directory import list_transcript_files, read_librispeech_directory
from noisetrack.data.manifest import PATH_ALIASES, read_manifest
from noisetrack.data.manifest_entry import DEFAULT_NORMALIZER, Manifest
from noisetrack.errors import InputError
from noisetrack.text.files import read_lines
from noisetrack.text.normalizers import TextNormalizer
from noisetrack.text.tables import WORKBOOK_SUFFIXES, is_json, parse_json_records
lazy from noisetrack.data.lhotse import read_lhotse_cuts, read_lhotse_supervisions

_MANIFEST_PATTERNS = ("metadata.csv", "metadata.jsonl", "*supervisions*.json*", "*cuts*.json*")
"""The files that stand for their directory, best first: an audiofolder's, then lhotse's."""


def read_recording_list(path: Path, *, normalizer: TextNormalizer = DEFAULT_NORMALIZER) -> Manifest:
    """Read a manifest, a lhotse file, or a directory of Kaldi's, Hugging Face's, lhotse's or LibriSpeech's."""
    if path.is_dir():
        return _read_directory(path, normalizer)
    keys = _read_json_keys(path)
    if keys.isdisjoint({"path", *PATH_ALIASES}):
        if not keys.isdisjoint({"supervisions", "tracks"}):
            return read_lhotse_cuts(path, normalizer=normalizer)
        if not keys.isdisjoint({"recording_id", "sources"}):
            return read_lhotse_supervisions(path, normalizer=normalizer)
    return read_manifest(path, normalizer=normalizer)


def _read_json_keys(path: Path) -> set[str]:
    """Return the keys of the first JSON record, or none if the file is not JSON."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES or not is_json(lines := read_lines(path)):
        return set()
    _, record = next(parse_json_records(path, lines))
    return set(record)


def _read_directory(directory: Path, normalizer: TextNormalizer) -> Manifest:
    if (directory / "wav.scp").exists():
        return read_kaldi(directory, normalizer=normalizer)
    for pattern in _MANIFEST_PATTERNS:
        paths = sorted(path for path in directory.glob(pattern) if path.is_file() and not path.name.startswith("."))
        if len(paths) > 1:
            names = ", ".join(path.name for path in paths)
            raise InputError(f"{directory} has several manifests: {names}. Name one of them in place of the directory.")
        if paths:
            return read_recording_list(paths[0], normalizer=normalizer)
    if list_transcript_files(directory):
        return read_librispeech_directory(directory, normalizer=normalizer)
    raise InputError(
        f"{directory} has no wav.scp (Kaldi), metadata.csv or metadata.jsonl (audiofolder), supervisions or cuts "
        "(lhotse), or *.trans.txt (LibriSpeech). Name such a directory, or a manifest such as Common Voice's test.tsv."
    )
