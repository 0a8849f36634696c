"""Which conditions examples.html shows, and which methods have a spectrum or a sound to show in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from noisetrack.compensation.level import Level
from noisetrack.conditions.condition import Condition
from noisetrack.config.study import Study
from noisetrack.features.spectrum import FrontEnd
from noisetrack.jobs.condition_audio import StoredCondition
from noisetrack.jobs.method_setup import StoredMethod
from noisetrack.pipeline.noise_estimates import find_noise_compensator
from noisetrack.pipeline.pipeline_config import PipelineConfig
from noisetrack.recognizers.enhanced import EnhancedConfig
from noisetrack.recognizers.hmm.adaptation.tracked import Tracked
from noisetrack.recognizers.interface import RecognizerConfig

EXAMPLE_SNR = 5
"""In dB: the noise is clearly audible, and compensation still works."""


@dataclass(frozen=True)
class ExampleSources:
    """The files behind one noise's example."""

    audio: StoredCondition
    front_end: FrontEnd
    hypotheses: Mapping[str, Path]
    methods: Mapping[str, Sequence[StoredMethod]]
    """The candidates and folds of each method that cleans the spectrum, estimates the noise or has an enhancer."""

    @property
    def paths(self) -> list[Path]:
        method_paths = [path for methods in self.methods.values() for method in methods for path in method.paths]
        return [*self.audio.paths, *self.hypotheses.values(), *method_paths]


def estimates_clean_spectrum(config: RecognizerConfig) -> bool:
    if not isinstance(config, PipelineConfig):
        return False
    return bool(config.enhance or (config.compensate and not isinstance(config.compensate, Level)))


def estimates_noise(config: RecognizerConfig) -> bool:
    """Whether `prepare_method_noise_estimation` returns a function for it."""
    if not isinstance(config, PipelineConfig) or config.enhance:
        return False
    is_tracked = any(isinstance(adapter, Tracked) and adapter.tracker == "smoother" for adapter in config.adapt)
    return is_tracked or find_noise_compensator(config) is not None


def has_enhancer(config: RecognizerConfig) -> bool:
    return isinstance(config, EnhancedConfig) and config.enhancer is not None


def select_example_methods(study: Study) -> list[str]:
    """Return the methods that clean the spectrum, estimate the noise or have an enhancer, and are no upper bounds."""
    names = []
    for name, method in study.methods.items():
        configs = [study.recognizers[candidate] for candidate in study.list_candidates(name)]
        is_suitable = any(
            check(config) for config in configs for check in (estimates_clean_spectrum, estimates_noise, has_enhancer)
        )
        if is_suitable and not method.is_upper_bound:
            names.append(name)
    return names


def select_example_conditions(study: Study) -> list[Condition]:
    """Return each noise at its SNR nearest to EXAMPLE_SNR, or clean speech in a study without noises."""
    conditions_by_noise: dict[str, list[Condition]] = {}
    for condition in study.conditions[1:] or study.conditions:
        conditions_by_noise.setdefault(condition.name, []).append(condition)
    return [
        min(conditions, key=lambda condition: abs((condition.snr or 0) - EXAMPLE_SNR))
        for conditions in conditions_by_noise.values()
    ]
