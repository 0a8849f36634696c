"""A study: its settings, and the methods, noises and conditions that they resolve to."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from noisetrack._common.digests import digest_path, digest_values
from noisetrack._common.source_file import SourceFile
from noisetrack.conditions.condition import Calibration, Condition
from noisetrack.conditions.labels import CLEAN
from noisetrack.config.method import Method, RecognizerMethod, TunedMethod
from noisetrack.config.schema import NoiseSettings, StudySettings
from noisetrack.data.custom_corpus import CustomCorpus
from noisetrack.data.folds import Fold
from noisetrack.data.sources import DOWNLOADS
from noisetrack.errors import resolve_name_case
from noisetrack.recognizers.enhanced import EnhancedConfig
from noisetrack.recognizers.interface import RecognizerConfig
from noisetrack.text.normalizers import TextNormalizer

TUNING_SNRS = (10.0, 0.0, 5.0, 15.0, 20.0)
"""Fixed, so that tuned values do not depend on the study's `snrs`. The middle one is first."""
_CORPUS_CAPTIONS = {
    "synthetic": "Synthetic speech (eSpeak NG)",
    "fsdd": "Recorded speech (FSDD)",
    "an4": "Recorded speech (AN4)",
    "librispeech": "Recorded speech (LibriSpeech)",
}


@dataclass(frozen=True)
class NoiseSample:
    """The training part of a noise, which a method may learn from."""

    name: str
    seconds: float | None = None
    """How much of it may be used; None for all."""


@dataclass(frozen=True, eq=False)
class Study:
    name: str
    path: Path
    """The study's file."""
    directory: Path
    """The directory that the methods' files are relative to."""
    code_directories: dict[str, Path]
    """The same for the entries under "pretrained" and "enhancers", which another file may give."""
    settings: StudySettings
    methods: dict[str, Method]
    noises: dict[str, NoiseSettings]
    """The tested entries that add noise, and the shipped noises that a method or another noise may refer to."""
    normalizer: TextNormalizer
    corpus: CustomCorpus | None
    """None for a shipped corpus."""

    @cached_property
    def all_methods(self) -> dict[str, Method]:
        """The listed methods, the members of votes, and the candidates of tuned methods."""
        return {member.name: member for method in self.methods.values() for member in method.list_with_members()}

    @cached_property
    def recognizers(self) -> dict[str, RecognizerConfig]:
        """The settings of all methods that the study runs itself."""
        methods = self.all_methods.items()
        return {name: method.config for name, method in methods if isinstance(method, RecognizerMethod)}

    def list_candidates(self, name: str) -> list[str]:
        """Return the recognizers among which dev chooses for a method: itself, unless it has a `tune` setting."""
        method = self.all_methods[name]
        if isinstance(method, TunedMethod):
            return [member.name for member in method.members]
        return [name] if isinstance(method, RecognizerMethod) else []

    @property
    def tested_noises(self) -> list[str]:
        """The entries under `noises` that add noise, and so have SNRs."""
        return [noise.name for noise in self.settings.noises if noise.adds_noise]

    @property
    def condition_names(self) -> list[str]:
        """Clean speech, and then all entries under `noises`."""
        return [CLEAN, *(noise.name for noise in self.settings.noises)]

    @cached_property
    def trains_models(self) -> bool:
        """Whether any method requires training speech."""
        return not all(isinstance(config, EnhancedConfig) for config in self.recognizers.values())

    @cached_property
    def conditions(self) -> list[Condition]:
        """Clean speech, and then each entry under `noises`, at each SNR if it adds noise."""
        snrs = self.settings.snrs
        return list(dict.fromkeys(self.create_condition(name, snr) for name in self.condition_names for snr in snrs))

    def create_condition(self, noise: str, snr: float | str) -> Condition:
        """`snr` is ignored for a condition that adds no noise."""
        condition = self._base_conditions[noise]
        return replace(condition, snr=float(snr)) if condition.noise_names else condition

    @cached_property
    def _base_conditions(self) -> dict[str, Condition]:
        settings = self.settings
        front_end = settings.front_end
        calibration = None if settings.noises else Calibration(front_end.rate, front_end.band, settings.seed)
        conditions = {CLEAN: Condition(deferred_calibration=calibration)}
        for entry in [*self.noises.values(), *settings.noises]:
            noise_names = tuple(filter(None, [entry.name, entry.then])) if entry.adds_noise else ()
            room = self.locate_recordings(entry.room) if entry.room else None
            conditions[entry.name] = Condition(entry.name, None, noise_names, room, entry.degradations)
        return conditions

    def locate_recordings(self, value: Path | str) -> SourceFile:
        """Return a user's file or directory, or the shipped set of that name, which may still have to be downloaded."""
        if isinstance(value, Path):
            return SourceFile(value, digest_path(value))
        return SourceFile(self.settings.data_dir / value, digest_values([item.digest for item in DOWNLOADS[value]]))

    def list_tuning_conditions(self, noise: str) -> list[Condition]:
        return list(dict.fromkeys(self.create_condition(noise, snr) for snr in TUNING_SNRS))

    def get_noise_samples(self, noise: str) -> tuple[NoiseSample, ...]:
        """Return the sample, if any, that a method receives when it is tested in `noise`."""
        settings = self.noises.get(noise)
        if settings is None or settings.learn_from == "none":
            return ()
        return (NoiseSample(settings.learn_from or noise, settings.learn_seconds),)

    def list_folds(self, split: str) -> list[Fold | None]:
        """Return the folds whose models a run of `split` uses. The first fold's serve dev and `load` too."""
        if not (count := self.settings.folds):
            return [None]
        return [Fold(index, count) for index in range(count if split == "test" else 1)]

    @cached_property
    def plotted_methods(self) -> tuple[str, ...]:
        """The methods under `report`, as the study spells them. Empty for the figures' default choice."""
        names = self.settings.report.methods
        return tuple(resolve_name_case(self.methods, name, "report.methods: the study has no method") for name in names)

    def is_synthetic(self, noise: NoiseSettings) -> bool:
        return bool(noise.wander or (noise.shipped_name and self.generates_noise))

    @property
    def generates_noise(self) -> bool:
        """Whether the shipped noises are synthetic."""
        default = "synthetic" if self.settings.corpus == "synthetic" else "recorded"
        return (self.settings.shipped_noise or default) == "synthetic"

    @property
    def caption(self) -> str:
        """The description of the data under each table and figure."""
        speech = _CORPUS_CAPTIONS.get(str(self.settings.corpus), "Own speech")
        channel = ", through a channel" if self.settings.channel else ""
        folds = f", {self.settings.folds} folds over speakers" if self.settings.folds else ""
        kinds = {"synthetic" if self.is_synthetic(self.noises[name]) else "recorded" for name in self.tested_noises}
        return (
            f"{speech}{folds}{channel}, {' and '.join(sorted(kinds)) or 'no added'} noise, {self.settings.split} split"
        )
