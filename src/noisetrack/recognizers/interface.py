"""What the harness knows of a recognizer: it maps one speaker's waveforms to text."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from annotated_types import Ge

from noisetrack.stages import Recording, StageContext, Trainable


class SpeakerBatch(NamedTuple):
    """Recordings of one speaker, which a recognizer may normalize and adapt to together."""

    speaker: str
    recordings: Sequence[Recording]


@dataclass(frozen=True)
class Resources:
    """What one job of a recognizer requests."""

    threads: Annotated[int, Ge(1)] = 1
    memory_mb: Annotated[int, Ge(1)] = 1000
    can_use_gpu: bool = False


@dataclass(frozen=True)
class DevSet:
    """The dev speech in one condition. The transcripts and the SNR stay with the harness."""

    context: StageContext
    iterate_batches: Callable[[], Iterator[SpeakerBatch]]
    count_errors: Callable[[Sequence[str]], int]
    """Takes one hypothesis per recording, in the order of the batches."""


class TuningResult(NamedTuple):
    values: dict[str, Any]
    """The chosen values, as JSON types. `RecognizerConfig.prepare` receives them."""
    error_count: int
    """Summed over the dev sets."""


class Recognizer(ABC):
    """A recognizer that is ready for one noise."""

    @abstractmethod
    def transcribe(self, batch: SpeakerBatch) -> list[str]:
        """Return the raw text of each recording."""

    @property
    def vocabulary(self) -> Collection[str] | None:
        """The words that it can output, or None if there is no fixed list."""
        return None


class RecognizerConfig(ABC):
    """A recognizer's settings, as a frozen dataclass. Its `repr` identifies its results."""

    @property
    def resources(self) -> Resources:
        return Resources()

    @property
    def batch_size(self) -> int:
        """How many utterances a pretrained recognizer receives at a time. A stopped job loses one batch at most."""
        return 8

    @property
    def requirements(self) -> list[str]:
        """What it requires beyond clean training speech and the utterance, as the tables word it."""
        return []

    @property
    def trainables(self) -> Sequence[Trainable]:
        """What must be fitted first. `StageContext.parameters` then holds the results."""
        return ()

    @property
    def code_digests(self) -> list[str]:
        """The digests of the user's code that it runs."""
        return []

    def list_opened_files(self) -> list[str]:
        """Return the paths that the user's code has read in this process."""
        return []

    @property
    def reads_true_noise(self) -> bool:
        """Whether it is an upper bound that receives `OracleRecording`s."""
        return False

    @property
    def is_tuned(self) -> bool:
        """Whether `tune` must run first, once per noise."""
        return False

    def tune(self, dev_sets: Iterable[DevSet]) -> TuningResult:
        """Choose the values for one noise, from its dev sets at several SNRs."""
        raise NotImplementedError

    @abstractmethod
    def prepare(self, context: StageContext, tuned_values: Mapping[str, Any]) -> Recognizer: ...

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Return all settings as JSON types, in the form that a study gives them."""
