"""The Free Spoken Digit Dataset: six speakers, ten English digits, fifty takes of each."""

from itertools import product
from pathlib import Path

from noisetrack.data.audio import read_audio
from noisetrack.data.sources import FSDD, FSDD_SPEAKERS
from noisetrack.data.speech import Part, Utterance

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
TAKES = {"test": range(10), "dev": range(10, 15), "train": range(15, 50)}
"""The take numbers of each part."""


def read_takes(data_dir: Path, part: Part, rate: int) -> list[Utterance]:
    """Return the single-digit recordings of `part` at `rate` Hz."""
    recordings_directory = data_dir / FSDD.relative_path / "recordings"
    takes = []
    for speaker, (digit, word), take_number in product(FSDD_SPEAKERS, enumerate(DIGITS), TAKES[part]):
        utterance_id = f"{digit}_{speaker}_{take_number}"
        samples = read_audio(recordings_directory / f"{utterance_id}.wav", rate)
        takes.append(Utterance(utterance_id, speaker, (word,), samples))
    return takes
