"""The base class of each stage, and the data that a stage receives.

    waveform -> enhance -> log-mel -> compensate -> features -> normalize -> map -> adapt -> search

An algorithm is a frozen dataclass whose fields are its settings. `prepare` is called once per condition and
returns the function that does the work. No type here carries the clean test signal, the SNR or a test transcript,
except the upper bounds' `OracleRecording`. The base classes of `features` and `normalize` are in
`features/stages.py`, and those of `adapt` and `search` in `recognizers/hmm/stages.py`.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np

from noisetrack._common.arrays import Array, Frames, Waveform
from noisetrack._common.constraints import TrainNoises, TrainSnrs
from noisetrack._common.stage import Stage
from noisetrack.data.language import Language
from noisetrack.features.spectrum import FrontEnd

if TYPE_CHECKING:
    from noisetrack.recognizers.hmm.model import GmmHmm

type Words = tuple[str, ...]


@dataclass(frozen=True)
class Recording:
    """An utterance as a method receives it."""

    id: str
    samples: Waveform


@dataclass(frozen=True)
class OracleRecording(Recording):
    """What only an upper bound receives."""

    true_noise: Waveform


@dataclass(frozen=True)
class UtteranceFeatures:
    """An utterance after the front end."""

    id: str
    log_mel: Frames
    """(frames, bands) natural-log power, after `enhance` and `compensate`."""
    features: Frames
    """(frames, features) with deltas."""


@dataclass(frozen=True)
class Reiterable:
    """A corpus's features, which can be iterated repeatedly with one utterance in memory."""

    create_iterator: Callable[[], Iterator[Frames]]

    def __iter__(self) -> Iterator[Frames]:
        return self.create_iterator()


class TrainingData(Protocol):
    """The training speech, processed by the stages that precede a `Trainable`."""

    context: StageContext
    transcripts: Sequence[Words]
    speakers: Sequence[str]
    language: Language
    has_noise: bool

    def draw_batches(self, copy: int) -> list[Array]:
        """Return the utterances' indices in random order, in groups that fit in memory."""

    def load_clean(self) -> Sequence[UtteranceFeatures]:
        """Return the clean utterances. Each is read from disk on access."""

    def mix_noisy(self, copy: int, *, augmented_fraction: float = 0.0) -> Sequence[UtteranceFeatures]:
        """Return the utterances in the training noises, with different mixtures for each `copy`.

        The noise of `augmented_fraction` of them is altered in speed and spectral shape.
        """


class Trainable(ABC):
    """Parameters that a job of their own fits before the test. Equal trainables are fitted once."""

    kind: ClassVar[str]
    """The directory under `models/` that stores the parameters."""
    follows: ClassVar[str]
    """The last stage that the training data passes: enhance, normalize, map or train."""
    enrolls_speakers: ClassVar[bool] = False
    """Whether a test run fits it on the dev speech instead of the training speech."""
    base: Trainable | None = None
    """The trainable whose parameters it starts from. It trains only in the noises that `base` lacks."""

    @abstractmethod
    def fit_parameters(self, training_data: TrainingData) -> Mapping[str, Any]:
        """Return named arrays, which `StageContext.parameters` holds at test time."""


class NoisyTrainable(Trainable):
    """A `Trainable` whose training data is mixed with `train_noises` at `train_snrs`."""

    train_noises: TrainNoises
    """Noises to train in. `tested` is the condition's own, or none for clean speech."""
    train_snrs: TrainSnrs
    """Training utterances take these in turn. `clean` is allowed, and `tested` reveals the SNR."""


@dataclass
class StageContext:
    """All that a method has before it receives a test utterance. Custom stages receive it as `knowledge`."""

    front_end: FrontEnd
    noise_sample: Waveform
    """The noise's training part, at a level that is independent of the test's."""
    seed: int = 1
    parameters: dict[Trainable, Mapping[str, Array]] = field(default_factory=dict)
    recognizer: GmmHmm = None  # type: ignore[assignment]
    """None for the trainables that precede the `train` stage."""
    diagnostics: dict[str, list[Array]] = field(default_factory=lambda: defaultdict(list))
    """Per-frame measurements by name. The study reports the mean of each."""
    thread_count: int = 1
    """How many threads the job has been given."""

    @cached_property
    def noise_log_mel(self) -> Frames:
        """(frames, bands) log-mel spectra of `noise_sample`."""
        return self.front_end.log_mel(self.noise_sample)


class Enhancer(Stage, ABC):
    @abstractmethod
    def prepare(self, context: StageContext) -> Callable[[Waveform], Waveform]:
        """Return the function that maps (samples,) noisy audio to audio of the same shape."""


class Compensator(Stage, ABC):
    @abstractmethod
    def prepare(self, context: StageContext) -> Callable[[Frames, np.random.Generator], Frames]:
        """Return the function that estimates (frames, bands) clean log-mel spectra from noisy ones."""


class Mapper(Stage, ABC):
    @abstractmethod
    def prepare(self, context: StageContext) -> Callable[[Frames], Frames]:
        """Return the function that estimates (frames, features) clean features from noisy ones."""
