"""The base classes of the `adapt` and `search` stages, and the `Trial` that they receive."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from noisetrack._common.arrays import Array
from noisetrack._common.stage import Stage
from noisetrack.recognizers.hmm.search.viterbi import BestPath, DecoderWeights
from noisetrack.stages import StageContext, Trainable, UtteranceFeatures, Words

if TYPE_CHECKING:
    from noisetrack.recognizers.hmm.model import GmmHmm
    from noisetrack.recognizers.hmm.training import Training


@dataclass(frozen=True)
class Trial:
    """An utterance with the model that will decode it."""

    heard: UtteranceFeatures
    model: GmmHmm
    emissions: Array | None = None
    """(frames, densities) log-likelihoods, from an adapter whose model varies by frame."""

    def log_likelihoods(self) -> Array:
        """Return the (frames, densities) log-likelihoods of the utterance."""
        if self.emissions is None:
            return self.model.gaussians_.estimate_log_likelihoods(self.heard.features)
        return self.emissions

    def best_path(self, weights: DecoderWeights) -> BestPath:
        """Return the Viterbi path. `model.words(path.states)` gives its words."""
        return self.model.search(self.log_likelihoods(), weights)

    def align_best_path(self, weights: DecoderWeights) -> Array:
        """Return the (frames,) densities on the Viterbi path."""
        return self.model.network.densities[self.best_path(weights).states]


type Adaptation = Callable[[Sequence[Trial], str, DecoderWeights], list[Trial]]
"""Takes one speaker's trials in order, the speaker's id, and the weights for its own decoding passes."""
type Decoding = Callable[[Trial, Sequence[DecoderWeights]], list[Words]]
"""Returns one hypothesis per set of weights, so that tuning scores the frames once."""


class ModelStage(Stage):
    """An adapter or a search. Its flags determine which stages it can be combined with."""

    accepts_emissions: ClassVar[bool] = False
    """Whether it uses `Trial.emissions` from the preceding stage."""
    compensates_model: ClassVar[bool] = False
    """Whether it adds the noise to the clean model in the mel domain."""
    replaces_model: ClassVar[bool] = False
    """Whether it decodes with a model of its own."""
    keeps_model_clean: ClassVar[bool] = False
    """Whether its output is still a model of clean speech."""

    @property
    def produces_emissions(self) -> bool:
        """Whether it scores the frames itself, and leaves no model for a later stage."""
        return False


class Adapter(ModelStage, ABC):
    @abstractmethod
    def prepare(self, context: StageContext) -> Adaptation: ...


class Search(ModelStage, ABC):
    @abstractmethod
    def prepare(self, context: StageContext) -> Decoding: ...

    def get_companion_trainables(self, training: Training) -> tuple[Trainable, ...]:
        """Return the models that are trained with the settings of the method's `train` stage."""
        return ()
