"""A GMM-HMM method's settings: which algorithm fills which stage."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from noisetrack._common.stage import Stage
from noisetrack.compensation.interfaces import EstimatorCompensator, OracleCompensator
from noisetrack.features.mfcc import Mfcc
from noisetrack.features.stages import FeatureExtractor, Normalizer
from noisetrack.pipeline.algorithms import get_algorithm_name
from noisetrack.pipeline.custom_stages import CustomStage, CustomTraining
from noisetrack.pipeline.pipeline import Pipeline
from noisetrack.pipeline.tuning import tune_decoder_weights
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Adaptation, Adapter, Search
from noisetrack.recognizers.hmm.training import Training
from noisetrack.recognizers.interface import DevSet, RecognizerConfig, TuningResult
from noisetrack.stages import Compensator, Enhancer, Mapper, StageContext, Trainable


@dataclass(frozen=True)
class _BaseParameters(Adapter):
    """Adapts nothing. It makes `trainable` a prerequisite of the trainable that starts from its parameters."""

    trainable: Trainable

    @property
    def trainables(self) -> tuple[Trainable]:
        return (self.trainable,)

    def prepare(self, context: StageContext) -> Adaptation:
        return lambda trials, *_: list(trials)


@dataclass(frozen=True)
class PipelineConfig(RecognizerConfig):
    """The stages, in the order that audio passes them."""

    enhance: Enhancer | None = None
    compensate: Compensator | None = None
    features: FeatureExtractor = field(default_factory=Mfcc)
    normalize: Normalizer | None = None
    map: Mapper | None = None
    train: Training | None = None
    adapt: tuple[Adapter, ...] = ()
    search: Search | None = None

    @property
    def algorithms(self) -> list[Stage]:
        estimator = self.compensate.noise_estimator if isinstance(self.compensate, EstimatorCompensator) else None
        front_end = [self.enhance, estimator, self.compensate, self.features, self.normalize, self.map]
        return [algorithm for algorithm in (*front_end, self.train, *self.adapt, self.search) if algorithm]

    @property
    def requirements(self) -> list[str]:
        return [requirement for algorithm in self.algorithms for requirement in algorithm.requirements]

    @property
    def trainables(self) -> list[Trainable]:
        trainables = [trainable for algorithm in self.algorithms for trainable in algorithm.trainables]
        if self.search and self.train:
            trainables += self.search.get_companion_trainables(self.train)
        return list(dict.fromkeys(trainables))

    @property
    def reads_true_noise(self) -> bool:
        return isinstance(self.compensate, OracleCompensator)

    @property
    def is_tuned(self) -> bool:
        return True

    def truncate_before(self, trainable: Trainable) -> PipelineConfig:
        """Return the stages that the trainable's data passes. Methods that agree on them share its parameters."""
        stages = STAGES[: STAGES.index(trainable.follows) + 1]
        config = PipelineConfig(**{stage: vars(self)[stage] for stage in stages})
        if trainable.base:
            return replace(config, adapt=(_BaseParameters(trainable.base),))
        if trainable.follows == "map" and self.train and not self.train.processed:
            return replace(config, enhance=None, compensate=None, map=None)
        return config

    def tune(self, dev_sets: Iterable[DevSet]) -> TuningResult:
        return tune_decoder_weights(self, dev_sets)

    def prepare(self, context: StageContext, tuned_values: Mapping[str, Any]) -> Pipeline:
        return Pipeline(self, context, DecoderWeights(**tuned_values))

    def describe(self) -> dict[str, Any]:
        filled_stages = [stage for stage in STAGES if stage != "adapt" and vars(self)[stage]]
        description: dict[str, Any] = {stage: _describe_algorithm(stage, vars(self)[stage]) for stage in filled_stages}
        description["adapt"] = [_describe_algorithm("adapt", adapter) for adapter in self.adapt]
        return description

    @property
    def code_digests(self) -> list[str]:
        custom_stages = [stage for stage in self.algorithms if isinstance(stage, CustomStage | CustomTraining)]
        return [stage.function.digest for stage in custom_stages]


STAGES = [stage.name for stage in fields(PipelineConfig)]


def _describe_algorithm(stage: str, algorithm: Any) -> dict[str, Any]:
    if isinstance(algorithm, CustomStage):
        return algorithm.function.describe()
    if isinstance(algorithm, CustomTraining):
        settings = {setting.name: vars(algorithm)[setting.name] for setting in fields(Training)}
        return settings | algorithm.function.describe()
    if isinstance(algorithm, EstimatorCompensator):
        estimator = _describe_algorithm("noise_estimator", algorithm.noise_estimator)
        return {"algorithm": "vts", **vars(algorithm), "noise_estimator": estimator}
    return {"algorithm": get_algorithm_name(stage, type(algorithm)), **asdict(algorithm)}
