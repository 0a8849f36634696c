"""Which trained parameters a method requires in a condition. Methods with equal training share them."""

from dataclasses import dataclass
from functools import cache, cached_property

from noisetrack._common.digests import digest_values
from noisetrack.conditions.condition import Condition
from noisetrack.config.study import NoiseSample, Study
from noisetrack.data.folds import Fold
from noisetrack.data.noise_parts import Split
from noisetrack.errors import InputError
from noisetrack.jobs.method_setup import MethodSetup
from noisetrack.pipeline.pipeline_config import PipelineConfig
from noisetrack.recognizers.interface import RecognizerConfig
from noisetrack.stages import NoisyTrainable, Trainable


@dataclass(frozen=True)
class ModelSpec:
    """Everything that determines one file under `models/`."""

    trainable: Trainable
    setup: MethodSetup
    """The stages that the training data passes."""
    speech_part: str
    fold: Fold | None
    noise_names: tuple[str, ...]
    snrs: tuple[float | str, ...]
    prerequisites: tuple[ModelSpec, ...]
    """The models of `setup`'s own stages."""

    @cached_property
    def name(self) -> str:
        """Its path under `models/`, without the suffix."""
        label = "noises" if len(self.noise_names) > 1 else "".join(self.noise_names) or "clean"
        return f"{self.trainable.kind}/{label}-{digest_values(self)[:10]}"


_models: dict[str, ModelSpec] = {}
"""Each model that has been listed, by name."""


def create_setup(study: Study, config: RecognizerConfig, samples: tuple[NoiseSample, ...], split: Split) -> MethodSetup:
    sample_seconds = tuple(sample.seconds for sample in samples)
    return MethodSetup(config, study.settings.front_end, study.settings.seed, split, sample_seconds)


@cache
def list_models(
    study: Study, config: RecognizerConfig, condition: Condition, split: Split, fold: Fold | None = None
) -> tuple[ModelSpec, ...]:
    """Return the model of each of `config.trainables`, in order. With `folds`, the default is the first fold."""
    if not isinstance(config, PipelineConfig):
        return ()
    fold = fold or study.list_folds(split)[0]
    return tuple(_specify_model(study, config, trainable, condition, split, fold) for trainable in config.trainables)


def _specify_model(
    study: Study, config: PipelineConfig, trainable: Trainable, condition: Condition, split: Split, fold: Fold | None
) -> ModelSpec:
    samples: tuple[NoiseSample, ...] = ()
    snrs: tuple[float | str, ...] = ()
    if isinstance(trainable, NoisyTrainable):
        for noise in trainable.train_noises:
            samples += study.get_noise_samples(condition.name) if noise == "tested" else (NoiseSample(noise),)
        base_noises = trainable.base.train_noises if isinstance(trainable.base, NoisyTrainable) else ()
        base_sources = {_identify_source(study, name) for name in base_noises}
        samples = tuple(
            sample for sample in dict.fromkeys(samples) if _identify_source(study, sample.name) not in base_sources
        )
        tested_snr = "clean" if condition.snr is None else condition.snr
        snrs = tuple(tested_snr if snr == "tested" else snr for snr in trainable.train_snrs) if samples else ()
    preceding_stages = config.truncate_before(trainable)
    spec = ModelSpec(
        trainable=trainable,
        # Without noise, a dev run and a test run train the same model.
        setup=create_setup(study, preceding_stages, samples, split if samples else "dev"),
        speech_part="dev" if trainable.enrolls_speakers and split == "test" else "train",
        fold=fold,
        noise_names=tuple(sample.name for sample in samples),
        snrs=snrs,
        prerequisites=list_models(study, preceding_stages, condition, split, fold),
    )
    return _models.setdefault(spec.name, spec)


def _identify_source(study: Study, name: str) -> tuple[str, float]:
    """Return a key that is equal for noises with the same training part, such as a shipped one and its alias."""
    noise = study.noises[name]
    return noise.shipped_name or name, noise.train_seconds


def find_model(study: Study, name: str) -> ModelSpec:
    """Return the model whose file is `models/NAME.npz`."""
    if name not in _models:  # The file itself is the target, as in a cluster job.
        tuning_conditions = [item for noise in study.condition_names for item in study.list_tuning_conditions(noise)]
        for config in study.recognizers.values():
            for condition in [*study.conditions, *tuning_conditions]:
                list_models(study, config, condition, "dev")
                for fold in study.list_folds(study.settings.split):
                    list_models(study, config, condition, study.settings.split, fold)
    if name not in _models:
        raise InputError(f"No method of the study uses models/{name}.npz. Correct the target.")
    return _models[name]
