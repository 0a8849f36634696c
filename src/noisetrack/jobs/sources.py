"""Where a study's speech and noises come from, as params whose `repr` identifies their content."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from noisetrack._common.arrays import Waveform
from noisetrack._common.digests import digest_file, digest_values
from noisetrack._common.source_file import SourceFile
from noisetrack.data.an4 import read_an4, read_an4_language
from noisetrack.data.audio import probe_duration, read_audio
from noisetrack.data.fsdd import read_takes
from noisetrack.data.language import Language
from noisetrack.data.librispeech import DEV_SPEAKERS, read_librispeech
from noisetrack.data.manifest_entry import ManifestEntry
from noisetrack.data.noise_clips import read_noise_clips
from noisetrack.data.noise_files import split_noise
from noisetrack.data.noise_parts import NoiseParts
from noisetrack.data.sources import LIBRISPEECH_AUDIO, LIBRISPEECH_RECORDINGS
from noisetrack.data.speech import Part, Utterance
from noisetrack.data.strings import StringShape, join_takes
from noisetrack.data.wandering_noise import WanderingNoise
from noisetrack.features.spectrum import FrontEnd
lazy from noisetrack.data.generated_noise import generate_noise
lazy from noisetrack.data.synthetic import synthesize_takes


class SpeechSource(ABC):
    """One part of a corpus."""

    @abstractmethod
    def read_utterances(self, rate: int) -> Iterable[Utterance]: ...

    def read_language(self) -> Language:
        return Language()

    def probe_durations(self) -> list[float] | None:
        """Return each utterance's seconds from the files' headers, or None if only preparing the speech shows them."""
        return None


@dataclass(frozen=True)
class DigitStrings(SpeechSource):
    """Takes of single digits, recorded or synthetic, joined into strings."""

    corpus: str
    part: Part
    shape: StringShape
    unseen_speakers: tuple[str, ...]
    seed: int
    data_directory: Path = field(repr=False)

    def read_utterances(self, rate: int) -> Iterable[Utterance]:
        if self.corpus == "fsdd":
            takes = read_takes(self.data_directory, self.part, rate)
        else:
            takes = synthesize_takes(self.part, rate, self.seed)
        for string in join_takes(takes, self.part, self.shape, rate, self.seed):
            if not self.unseen_speakers or (string.speaker in self.unseen_speakers) == (self.part == "test"):
                yield string


@dataclass(frozen=True)
class An4Speech(SpeechSource):
    part: Part
    data_directory: Path = field(repr=False)
    cross_validated: bool = False

    def read_utterances(self, rate: int) -> Iterable[Utterance]:
        return read_an4(self.data_directory, self.part, rate)

    def read_language(self) -> Language:
        return read_an4_language(self.data_directory, cross_validated=self.cross_validated)


@dataclass(frozen=True)
class LibriSpeechSample(SpeechSource):
    part: Part
    data_directory: Path = field(repr=False)

    def read_utterances(self, rate: int) -> Iterable[Utterance]:
        return read_librispeech(self.data_directory, self.part, rate)

    def probe_durations(self) -> list[float]:
        paths = (self.data_directory / LIBRISPEECH_AUDIO.relative_path / name for name in LIBRISPEECH_RECORDINGS)
        return [probe_duration(path) for path in paths if (path.parent.name in DEV_SPEAKERS) == (self.part == "dev")]


@dataclass(frozen=True, eq=False)
class ManifestSpeech(SpeechSource):
    """One part of a user's corpus. Editing another part's manifest leaves its digest unchanged."""

    digest: str
    entries: Sequence[ManifestEntry] = field(repr=False)
    language: Language = field(repr=False)

    @classmethod
    def from_entries(cls, entries: Sequence[ManifestEntry], language: Language) -> ManifestSpeech:
        content = [
            (entry.id, entry.speaker, entry.text, entry.words, entry.span, entry.channel, digest_file(entry.path))
            for entry in entries
        ]
        return cls(digest_values(content, language), entries, language)

    def read_utterances(self, rate: int) -> Iterable[Utterance]:
        for entry in self.entries:
            samples = read_audio(entry.path, rate, span=entry.span, channel=entry.channel)
            yield Utterance(entry.id, entry.speaker, entry.words, samples, entry.text)

    def read_language(self) -> Language:
        return self.language

    def probe_durations(self) -> list[float]:
        probe_file = cache(probe_duration)
        return [(entry.span[1] or probe_file(entry.path)) - entry.span[0] for entry in self.entries]


@dataclass(frozen=True)
class PooledSpeech(SpeechSource):
    """A shipped corpus's training and test parts as one, for cross-validation."""

    parts: tuple[SpeechSource, ...]

    def read_utterances(self, rate: int) -> Iterable[Utterance]:
        return (utterance for part in self.parts for utterance in part.read_utterances(rate))

    def read_language(self) -> Language:
        return self.parts[0].read_language()


@dataclass(frozen=True)
class NoiseSource:
    """A noise's recordings in order, or the kind and seed of a synthetic one."""

    name: str
    train_seconds: float
    files: tuple[SourceFile, ...] = ()
    synthetic_kind: str | None = None
    wander: WanderingNoise | None = None
    seed: int | None = None
    check_repeats: bool = False
    clip_directory: SourceFile | None = None

    def read_pieces(self, rate: int) -> Iterable[Waveform]:
        if self.wander and self.seed is not None:
            return [self.wander.generate(rate, self.seed)]
        if self.synthetic_kind and self.seed is not None:
            return [generate_noise(self.synthetic_kind, rate, self.seed)]
        return (read_audio(file.path, rate) for file in self.files)

    def read_parts(self, front_end: FrontEnd) -> NoiseParts:
        """Return the band-passed training part and test part."""
        if self.clip_directory:
            return read_noise_clips(
                self.clip_directory.path,
                rate=front_end.rate,
                band=front_end.band,
                train_seconds=self.train_seconds,
                name=self.name,
            )
        return split_noise(
            self.read_pieces(front_end.rate),
            front_end,
            train_seconds=self.train_seconds,
            check_repeats=self.check_repeats,
            name=self.name,
            files=[file.path for file in self.files],
        )
