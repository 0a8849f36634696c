"""Combinations of stages that cannot work."""

from itertools import pairwise

from noisetrack.compensation.level import Level
from noisetrack.features.mfcc import Mfcc
from noisetrack.features.stages import CepstralExtractor
from noisetrack.pipeline.pipeline_config import PipelineConfig
from noisetrack.recognizers.hmm.adaptation.hybrid import Hybrid
from noisetrack.recognizers.hmm.adaptation.speaker import SpeakerTransform
from noisetrack.recognizers.hmm.multi_view import MultiView
from noisetrack.recognizers.hmm.stages import ModelStage


def find_conflict(config: PipelineConfig, *, mel_bands: int) -> str | None:
    """Return the reason why the pipeline cannot work, with the remedy."""
    if config.compensate and config.features.reads_power:
        return (
            "PLP starts from the power spectrum, so it would ignore the compensated log-mel spectra. Use an enhancer."
        )
    if isinstance(config.features, CepstralExtractor) and config.features.cepstra > mel_bands:
        return f"cepstra={config.features.cepstra} exceeds mel_bands={mel_bands}. Lower 'cepstra'."
    if config.reads_true_noise and (conflict := _find_oracle_conflict(config)):
        return conflict
    model_stages: list[ModelStage] = [*config.adapt, *([config.search] if config.search else [])]
    if model_stages and model_stages[0].keeps_model_clean:
        model_stages = model_stages[1:]
    if conflict := _find_order_conflict(config, model_stages):
        return conflict
    if model_stages and model_stages[0].compensates_model:
        return _find_model_compensation_conflict(config)
    return None


def _find_oracle_conflict(config: PipelineConfig) -> str | None:
    if config.enhance:
        return "the 'oracle' estimator gives the noise before enhancement, not what remains of it. Drop 'enhance'."
    if any(config.truncate_before(trainable).reads_true_noise for trainable in config.trainables):
        return (
            "the 'oracle' estimator has no true noise for training speech, which this method would pass through it. "
            "Drop 'processed', 'map' and any stage that is trained, or choose another estimator."
        )
    return None


def _find_order_conflict(config: PipelineConfig, model_stages: list[ModelStage]) -> str | None:
    if any(first.produces_emissions and not second.accepts_emissions for first, second in pairwise(model_stages)):
        return "a stage that scores each frame itself leaves no model for a later one. Put it last."
    for index, adapter in enumerate(config.adapt):
        if isinstance(adapter, Hybrid) and not adapter.gaussian_weight:
            if index:
                return "with 'gaussian_weight: 0', the network would discard the adapter before it. Raise that weight."
            if not (adapter.network_weight and adapter.train_noises):
                return "with 'gaussian_weight: 0', only the network scores. Give it a network_weight and train_noises."
    if any(stage.keeps_model_clean for stage in model_stages):
        return "a speaker's own model would replace the adapted one. Put 'known-speakers' first."
    if config.search and config.adapt and not config.search.accepts_emissions:
        return "this search has models of its own, which the adapters would not reach. Drop 'adapt' or 'search'."
    if any(stage.compensates_model for stage in model_stages[1:]):
        return (
            "model compensation starts from the clean model, so it would discard the adapter before it. Put it first."
        )
    if any(adapter.replaces_model for adapter in config.adapt[1:]):
        return "speaker-adaptive training has a model of its own, which would replace the adapted one. Put 'sat' first."
    if config.train and config.train.train_noises and any(adapter.replaces_model for adapter in config.adapt):
        return "speaker-adaptive training uses clean speech, and would undo the noisy training. Use 'cmllr'."
    if config.train and config.train.lda and isinstance(config.search, MultiView):
        return "the reversed view shifts the deltas, which a projection has mixed in. Set 'train: {lda: false}'."
    if any(isinstance(stage, SpeakerTransform) and stage.supervised for stage in model_stages[1:]):
        return "supervised adaptation enrolls speakers on the unadapted model. Put it first, or drop 'supervised'."
    return None


def _find_model_compensation_conflict(config: PipelineConfig) -> str | None:
    reason = "model compensation adds noise to the recognizer in the mel spectrum, so it requires"
    if type(config.features) is not Mfcc:
        return f"{reason} cepstra that invert to it, which RASTA and PLP features do not. Use 'features: mfcc'."
    if config.normalize or config.map:
        return f"{reason} cepstra that are neither normalized nor mapped. Set 'normalize: none' and 'map: none'."
    if config.train and config.train.lda:
        return f"{reason} cepstra that are not projected. Set 'train: {{lda: false}}'."
    if config.train and config.train.train_noises:
        return f"{reason} a recognizer of clean speech. Drop 'train_noises'."
    if type(config.compensate) is not Level or not (config.train and config.train.processed):
        return (
            f"{reason} spectra that still hold the noise, at a known level. "
            "Set 'compensate: level' and 'train: {processed: true}', or start from 'like: pmc'."
        )
    return None
