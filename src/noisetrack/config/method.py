"""The kinds of method that a study compares."""

from dataclasses import dataclass, field
from pathlib import Path

from noisetrack.conditions.condition import Condition
from noisetrack.recognizers.interface import RecognizerConfig
from noisetrack.stages import NoisyTrainable

NOISY_TRAINING = "noisy training"
TEST_SNR = "the test SNR (upper bound)"
TRUE_NOISE = "the true noise (upper bound)"
OUTSIDE_RECOGNIZER = "an outside recognizer"


@dataclass(frozen=True)
class SweepPoint:
    """A method's position on a curve of WER against one setting."""

    sweep: str
    setting: str
    value: str


@dataclass(frozen=True)
class Method:
    """A row of the tables."""

    name: str
    summary: str = field(default="", kw_only=True, compare=False)
    source: str = field(default="", kw_only=True, compare=False)
    sweep_point: SweepPoint | None = field(default=None, kw_only=True)
    baseline: str = field(default="", kw_only=True)
    """For a recognizer behind an entry of `enhancers`: the bare recognizer's name."""
    enhancer: str = field(default="", kw_only=True)

    @property
    def requirements(self) -> list[str]:
        """What it requires beyond clean training speech and the utterance."""
        return []

    @property
    def is_upper_bound(self) -> bool:
        """Whether it is given something that no real system has. Such a method is never ranked."""
        return any(requirement.endswith("(upper bound)") for requirement in self.requirements)

    def list_with_members(self) -> list[Method]:
        return [self]


@dataclass(frozen=True)
class RecognizerMethod(Method):
    """A recognizer that the study runs."""

    config: RecognizerConfig

    @property
    def requirements(self) -> list[str]:
        requirements = self.config.requirements
        if self.config.reads_true_noise:
            requirements.append(TRUE_NOISE)
        for trainable in self.config.trainables:
            if isinstance(trainable, NoisyTrainable) and trainable.train_noises and trainable.train_snrs:
                requirements.append(NOISY_TRAINING)
                if "tested" in trainable.train_snrs:
                    requirements.append(TEST_SNR)
        return list(dict.fromkeys(requirements))


@dataclass(frozen=True)
class CompositeMethod(Method):
    members: tuple[Method, ...]

    @property
    def requirements(self) -> list[str]:
        return list(dict.fromkeys(requirement for member in self.members for requirement in member.requirements))

    def list_with_members(self) -> list[Method]:
        return [self, *(method for member in self.members for method in member.list_with_members())]


@dataclass(frozen=True)
class VotingMethod(CompositeMethod):
    """A word-by-word vote among its members."""


@dataclass(frozen=True)
class TunedMethod(CompositeMethod):
    """In each noise, the member with the lowest WER on dev. Each member's `summary` gives its values."""


@dataclass(frozen=True)
class ImportedMethod(Method):
    """Transcripts that an outside recognizer made of the exported audio."""

    directory: Path

    @property
    def requirements(self) -> list[str]:
        return [OUTSIDE_RECOGNIZER]

    def get_path(self, condition: Condition, split: str) -> Path:
        return self.directory / ("dev" if split == "dev" else "") / f"{condition.directory}.txt"
