"""Write Kaldi's data directories and feature archives. Ids and speakers must be single tokens."""

import struct
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

from noisetrack._common.arrays import Frames
from noisetrack._common.files import write_text


def write_tables(directory: Path, tables: Mapping[str, Mapping[str, object]]) -> None:
    """Write one file for each table. Python sorts strings as their UTF-8 bytes, as Kaldi requires."""
    for name, table in tables.items():
        write_text(directory / name, "".join(f"{key} {table[key]}\n" for key in sorted(table)))


def build_speaker_tables(speakers: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Return utt2spk and spk2utt, from each utterance's speaker.

    Kaldi requires utt2spk to be sorted by both its columns. Where the ids do not sort as their speakers do,
    each run of one speaker's ids becomes a speaker with a number in front.
    """
    runs = [(speaker, list(ids)) for speaker, ids in groupby(sorted(speakers), speakers.__getitem__)]
    names = [speaker for speaker, _ in runs]
    if names != sorted(names):
        digit_count = len(str(len(runs)))
        runs = [(f"{number:0{digit_count}}-{name}", ids) for number, (name, ids) in enumerate(runs, 1)]
    return {
        "utt2spk": {utterance: speaker for speaker, ids in runs for utterance in ids},
        "spk2utt": {speaker: " ".join(ids) for speaker, ids in runs},
    }


def append_matrix(archive: BinaryIO, key: str, matrix: Frames) -> int:
    """Add a binary float matrix to an .ark, and return its offset for the .scp."""
    archive.write(f"{key} ".encode())
    offset = archive.tell()
    archive.write(b"\0BFM " + struct.pack("<bibi", 4, matrix.shape[0], 4, matrix.shape[1]))
    archive.write(matrix.astype("<f4").tobytes())
    return offset
