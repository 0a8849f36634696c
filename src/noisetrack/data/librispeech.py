"""The shipped sample of LibriSpeech's test-other: 10 utterances of read English from each of 10 speakers."""

from collections.abc import Iterator
from pathlib import Path

from noisetrack.data.audio import read_audio
from noisetrack.data.sources import LIBRISPEECH_AUDIO, LIBRISPEECH_RECORDINGS, LIBRISPEECH_TRANSCRIPTS
from noisetrack.data.speech import Part, Utterance
from noisetrack.text.normalizers import tokenize_transcript

DEV_SPEAKERS = ("2033", "533")


def read_librispeech(data_dir: Path, part: Part, rate: int) -> Iterator[Utterance]:
    """Yield the utterances of `part` at `rate` Hz: 20 for "dev", 80 for "test" and none for "train"."""
    lines = (data_dir / LIBRISPEECH_TRANSCRIPTS.relative_path).read_text().splitlines()
    texts = dict(line.split("\t")[:2] for line in lines)
    for recording in LIBRISPEECH_RECORDINGS:
        path = data_dir / LIBRISPEECH_AUDIO.relative_path / recording
        speaker = path.parent.name
        if part == ("dev" if speaker in DEV_SPEAKERS else "test"):
            text = texts[path.stem]
            yield Utterance(path.stem, speaker, tokenize_transcript(text), read_audio(path, rate), text)
