"""The keys of a study's file. tools/write_settings_table.py copies their docstrings into config/README.md."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Interval, Len
from pydantic import AfterValidator, BeforeValidator, ValidationInfo, WrapValidator, field_validator, model_validator

from noisetrack._common.constraints import Snr
from noisetrack.conditions.codecs import Codec
from noisetrack.conditions.degradations import Clipping, PacketLoss
from noisetrack.conditions.labels import CLEAN
from noisetrack.config.validation import Name, Section, StudyPath, require_fields_of, to_list, to_lower
from noisetrack.data.audio import list_audio_files
from noisetrack.data.sources import NOISES
from noisetrack.data.strings import StringShape
from noisetrack.data.wandering_noise import WanderingNoise
from noisetrack.errors import suggest_name
from noisetrack.features.mfcc import Cepstra
from noisetrack.features.spectrum import FrontEnd

CORPORA = ("synthetic", "fsdd", "an4", "librispeech")
_RESERVED_NOISE_NAMES = (CLEAN, "none", "tested", "all", "mean")

Seconds = Annotated[float, Interval(ge=3, le=3600)]
Seed = Annotated[int, Interval(ge=0)]
_AS_LIST = BeforeValidator(to_list)
_AS_ENTRIES = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
"""For entries that may be paths with spaces."""
_SORTED_UNIQUE = AfterValidator(lambda values: tuple(sorted(set(values))))


def _validate_choice(value: Any, choices: Collection[str], *, alternative: str = "") -> str:
    if not isinstance(value, str) or to_lower(value) not in choices:
        raise ValueError(f"unknown name '{value}'. {suggest_name(value, choices)}{alternative}")
    return to_lower(value)


def _require_choice(*choices: str) -> BeforeValidator:
    return BeforeValidator(lambda value: _validate_choice(value, choices))


def _parse_snrs(value: Any) -> Any:
    def strip_unit(item: Any) -> Any:
        if isinstance(item, bool):
            raise ValueError(f"{item} is not a number of decibels")
        return re.sub(r"(?i)\s*db", "", item).replace("\N{MINUS SIGN}", "-") if isinstance(item, str) else item

    if isinstance(value, str) and re.search(r"\d,\d", value) and re.search(r"\d[;\s]+-?\d", value):
        raise ValueError(f"'{value}' may have decimal commas. Write a list with a decimal point, as [2.5, 5].")
    return [strip_unit(item) for item in to_list(strip_unit(value))]


def _expand_directories(paths: tuple[Path, ...]) -> tuple[Path, ...]:
    files: list[Path] = []
    for path in paths:
        children = list_audio_files(path) if path.is_dir() else [path]
        if not children:
            raise ValueError(f"the directory {path} holds no audio files. Add some, or correct the path.")
        files += children
    return tuple(files)


AudioPaths = Annotated[
    tuple[StudyPath, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    AfterValidator(_expand_directories),
]
"""A directory stands for its audio files, in sorted order."""


def _accept_shipped(dataset: str) -> WrapValidator:
    """The name of the shipped `dataset` stays text, unless the study's directory has a path of that name."""

    def validate(value: Any, validate_path: Callable[[Any], Path]) -> Path | str:
        path = validate_path(value)
        if path.exists():
            return path
        if Path(value) != Path(dataset):
            raise ValueError(f"{path} does not exist. Correct the path, or write '{dataset}' for the shipped set.")
        return dataset

    return WrapValidator(validate)


def _accept_scalar(key: str) -> BeforeValidator:
    """A single value stands for the setting `key`."""
    return BeforeValidator(lambda value: value if isinstance(value, dict) else {key: value})


class NoiseSettings(Section):
    """An entry under `noises`: a noise to add, a room, degradations, or several of those."""

    name: Name
    """A shipped noise, or any name with one of the next keys."""
    files: AudioPaths = ()
    """Your recordings, joined in order."""
    like: Annotated[str, _require_choice(*NOISES)] | None = None
    """A shipped noise under another name."""
    wander: Annotated[WanderingNoise, require_fields_of(WanderingNoise)] | None = None
    """Generated noise whose level wanders: `{time_constant: 1, depth: 6}`."""
    clip_directory: Annotated[StudyPath, _accept_shipped("esc10")] | None = None
    """A directory of clips, or `esc10`."""
    room: Annotated[StudyPath, _accept_shipped("rooms")] | None = None
    """An impulse response, a directory of them, or `rooms`."""
    clipping: Annotated[Clipping, require_fields_of(Clipping), _accept_scalar("fraction")] | None = None
    """The fraction of samples to clip, or `{db_below_peak: DB}`."""
    codec: Annotated[Codec, require_fields_of(Codec), _accept_scalar("name")] | None = None
    """A codec's name, or `{name, bitrate}`."""
    packet_loss: Annotated[PacketLoss, require_fields_of(PacketLoss), _accept_scalar("rate")] | None = None
    """The fraction of packets to lose, or `{rate, packet_ms, burst_packets}`."""
    train_seconds: Seconds = 60
    """The training part. Dev learns from its first two thirds, and mixes from the last."""
    may_repeat: bool = False
    """Accept a test part that repeats the training part."""
    learn_from: Name | None = None
    """Another noise, or `none`, as the sample that methods get."""
    learn_seconds: Seconds | None = None
    """Shortens that sample."""
    then: Name | None = None
    """Another noise takes over in the middle of each utterance, at the same SNR."""

    @field_validator("name", "learn_from", "then")
    @classmethod
    def _normalize_shipped_name(cls, name: str | None) -> str | None:
        return to_lower(name) if to_lower(name) in (*NOISES, "none") else name

    @model_validator(mode="after")
    def _check_source(self) -> NoiseSettings:
        if self.name.lower() in _RESERVED_NOISE_NAMES:
            raise ValueError(f"'{self.name}' is reserved. Clean speech is always tested; choose another name.")
        if sum(map(bool, (self.files, self.like, self.wander, self.clip_directory))) > 1:
            raise ValueError("give only one of files, clip_directory, like and wander.")
        if self.adds_noise:
            return self
        if not (self.room or self.degradations):
            raise ValueError(
                f"unknown noise '{self.name}'. {suggest_name(self.name, NOISES)} "
                "For your own, write {name: NAME, files: [FILE, ...]}."
            )
        if keys := self.model_fields_set & {"train_seconds", "may_repeat", "learn_from", "learn_seconds", "then"}:
            raise ValueError(f"{min(keys)} requires a noise. Add files, clip_directory or like, or remove it.")
        return self

    @property
    def shipped_name(self) -> str | None:
        if self.files or self.wander or self.clip_directory:
            return None
        return self.like or (self.name.lower() if self.name.lower() in NOISES else None)

    @property
    def adds_noise(self) -> bool:
        """Whether it has SNRs."""
        return bool(self.files or self.wander or self.clip_directory or self.shipped_name)

    @property
    def degradations(self) -> tuple[Clipping | Codec | PacketLoss, ...]:
        """In the order that a call passes them."""
        return tuple(item for item in (self.clipping, self.codec, self.packet_loss) if item)


class ChannelSettings(Section):
    gains: tuple[tuple[Annotated[float, Interval(ge=0)], Annotated[float, Interval(ge=-80, le=80)]], ...] = ()
    impulse_response: StudyPath | None = None

    @field_validator("gains", mode="before")
    @classmethod
    def _convert_to_pairs(cls, value: Any) -> Any:
        return list(value.items()) if isinstance(value, dict) else value

    @model_validator(mode="after")
    def _check_one_form(self) -> ChannelSettings:
        if bool(self.gains) == bool(self.impulse_response):
            raise ValueError("give either gains, as {HZ: DB, ...}, or impulse_response, as an audio file.")
        return self


class CorpusSettings(Section):
    train: StudyPath | None = None
    dev: StudyPath | None = None
    test: StudyPath
    lexicon: StudyPath | None = None
    language_model: StudyPath | None = None


class ScoringSettings(Section):
    normalizer: Annotated[Literal["basic", "english", "none"], _require_choice("basic", "english", "none")] = "basic"
    language: str | None = None
    unit: Annotated[Literal["word", "character"], _require_choice("word", "character")] | None = None
    equivalents: StudyPath | None = None


class ReportSettings(Section):
    methods: Annotated[tuple[Name, ...], _AS_LIST, Len(0, 12)] = ()


def _parse_corpus(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, dict):
        return CorpusSettings.model_validate(value, context=info.context)
    return _validate_choice(
        value, CORPORA, alternative=" For your own, write {train: train.csv, test: test.csv}, or {test: test.csv}."
    )


_NoiseEntry = Annotated[
    NoiseSettings, BeforeValidator(lambda value: {"name": value} if isinstance(value, str) else value)
]
_Strings = Annotated[StringShape, require_fields_of(StringShape)]


class StudySettings(Section):
    study: Name | None = None
    """Results go to `results/STUDY/`. By default the file's stem. `published` is reserved."""
    corpus: Annotated[str | CorpusSettings, BeforeValidator(_parse_corpus)] = "synthetic"
    """`synthetic`, `fsdd`, `an4`, `librispeech`, or your own: `{train, test, dev, lexicon, language_model}`."""
    data_dir: StudyPath = Path("data")
    """Where recorded data lies or is downloaded to. The default is in the working directory."""
    split: Annotated[Literal["dev", "test"], _require_choice("dev", "test")] = "test"
    """`dev` runs on dev speech and dev noise, into `results/STUDY/dev/`."""
    folds: Annotated[int, Interval(ge=2, le=20)] | None = None
    """Cross-validation: train and test are pooled, and each speaker outside dev is tested once, by models that were
    trained without them. Dev and `noisetrack.load` use the first fold's models."""
    seed: Seed = 1
    """For strings, levels, mixtures, particles and training."""
    seeds: Annotated[tuple[Seed, ...], _AS_LIST, Len(0, 100), _SORTED_UNIQUE] = ()
    """Repeats the noisy conditions with each seed's mixtures and particles, and reports the spread. Strings, models,
    weights and `wer.csv` stay those of `seed`."""
    snrs: Annotated[tuple[Snr, ...], BeforeValidator(_parse_snrs), Len(1, 100), _SORTED_UNIQUE] = (0, 5, 10, 15, 20)
    """In dB, from -60 to 120. Clean speech is always tested too."""
    noises: Annotated[tuple[_NoiseEntry, ...], _AS_LIST, Len(0, 100)] = tuple(
        NoiseSettings(name=name) for name in NOISES
    )
    """Shipped names, or entries. `[]` tests the recordings as they are."""
    methods: Annotated[tuple[Any, ...], _AS_LIST, Len(0, 200)] = ("cmn", "vts", "pf-ar1")
    """Shipped names, or entries."""
    pretrained: Annotated[tuple[Any, ...], _AS_ENTRIES, Len(0, 50)] = ()
    """Hub models, functions or programs that transcribe audio."""
    enhancers: Annotated[tuple[Any, ...], _AS_LIST, Len(0, 50)] = ()
    """Denoisers to run before each pretrained recognizer."""
    shipped_noise: Annotated[str, _require_choice("recorded", "synthetic")] | None = None
    """Whether the four shipped noises are `recorded` or `synthetic`. By default, as the corpus is."""
    channel: ChannelSettings | None = None
    """`{gains: {HZ: DB, ...}}` or `{impulse_response: FILE}`, on dev and test speech before the noise."""
    front_end: Annotated[FrontEnd, require_fields_of(FrontEnd)] = FrontEnd()
    """The rate and the band in Hz, and the number of mel bands, for speech and noise alike."""
    cepstra: Cepstra | None = None
    """The default for every method's `features` stage."""
    strings: _Strings = StringShape()
    """How takes of digits are joined: the ranges of a string's words, and of its pauses in seconds."""
    test_strings: _Strings | None = None
    """The same for the test part alone."""
    unseen_speakers: Annotated[tuple[str, ...], _AS_LIST] = ()
    """FSDD speakers who are left out of train and dev, and alone are tested."""
    recognizer: dict[str, Any] = {}  # noqa: RUF012
    """Defaults for every method's `train` stage. A method's own settings win."""
    scoring: ScoringSettings = ScoringSettings()
    """`normalizer`, `language`, `unit` and `equivalents`, as for `noisetrack score`. A change decodes nothing again,
    unless it changes the unit or the training transcripts."""
    report: ReportSettings = ReportSettings()
    """`{methods: [NAME, ...]}` chooses up to 12 curves for the figures."""
    extra: dict[str, Any] = {}  # noqa: RUF012
    """Free keys for your own rules."""
