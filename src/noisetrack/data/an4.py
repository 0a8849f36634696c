"""CMU's AN4: spelled names, addresses and numbers, with separate speakers in train, dev and test."""

from collections.abc import Iterator
from pathlib import Path

from noisetrack.data.audio import read_audio
from noisetrack.data.language import Language, read_language
from noisetrack.data.speech import Part, Utterance
from noisetrack.text.normalizers import tokenize_transcript

_DEV_SPEAKER_STEP = 9
"""Every ninth training speaker is held out: 8 of 74, women and men in the corpus's proportion."""


def _read_transcripts(data_dir: Path, part: str) -> dict[Path, tuple[str, ...]]:
    """Return the words of each audio file in the corpus's own "train" or "test"."""
    directory = data_dir / "an4"
    file_ids = (directory / f"etc/an4_{part}.fileids").read_text().splitlines()
    lines = (directory / f"etc/an4_{part}.transcription").read_text().splitlines()
    return {
        directory / f"wav/{file_id}.wav": tokenize_transcript(line.partition("(")[0])
        for file_id, line in zip(file_ids, lines, strict=True)
    }


def read_an4(data_dir: Path, part: Part, rate: int) -> Iterator[Utterance]:
    """Yield the utterances of `part` at `rate` Hz."""
    transcripts = _read_transcripts(data_dir, "test" if part == "test" else "train")
    speakers = sorted({path.parent.name for path in transcripts})
    dev_speakers = speakers[_DEV_SPEAKER_STEP // 2 :: _DEV_SPEAKER_STEP]
    for path, words in transcripts.items():
        speaker = path.parent.name
        if part == "test" or (speaker in dev_speakers) == (part == "dev"):
            yield Utterance(path.stem, speaker, words, read_audio(path, rate))


def read_an4_language(data_dir: Path, *, cross_validated: bool = False) -> Language:
    """Return AN4's own lexicon, and its own model of equally likely words.

    Cross-validation also trains on the test part, so it requires the pronunciations of that part's words.
    """
    word_origins = {
        word: str(path)
        for part in (("train", "test") if cross_validated else ("train",))
        for path, words in _read_transcripts(data_dir, part).items()
        for word in words
    }
    return read_language(data_dir / "an4/etc/an4.dic", data_dir / "an4/etc/an4.lm", word_origins, [])
