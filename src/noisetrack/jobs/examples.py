"""Choose the utterances of examples.html, and run the front ends that show what happens to them."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage

from noisetrack._common.arrays import Array, Frames, Waveform
from noisetrack.conditions.labels import CLEAN
from noisetrack.data.speech import SpeechSet
from noisetrack.enhancement.enhancer_config import EnhancerConfig
from noisetrack.features.spectrum import HOP_SECONDS, FrontEnd
from noisetrack.features.stft import get_hop_size, istft, stft
from noisetrack.jobs.description import strip_directories
from noisetrack.jobs.example_selection import ExampleSources, estimates_clean_spectrum, estimates_noise
from noisetrack.jobs.hypotheses import read_hypotheses
from noisetrack.jobs.method_setup import StoredMethod, read_tuned_values, select_best_candidate
from noisetrack.pipeline.noise_estimates import prepare_method_noise_estimation
from noisetrack.pipeline.pipeline import Pipeline
from noisetrack.recognizers.enhanced import EnhancedConfig, enhance_recording
from noisetrack.recognizers.interface import RecognizerConfig
from noisetrack.report.example import MAX_SECONDS, Example, SignalView
from noisetrack.report.examples_page import WorstUtterance
from noisetrack.report.summary import sort_methods
from noisetrack.scoring.alignment import Alignment, align_with_equal_costs
from noisetrack.scoring.results import Results
from noisetrack.stages import OracleRecording, Recording
from noisetrack.text.normalizers import TextNormalizer

_PREFERRED_SECONDS = (2, 6)
_WORST_UTTERANCE_COUNT = 5
_MAX_ENHANCER_COUNT = 3

type HypothesisPaths = Mapping[tuple[str, str], Path]
"""One method's hypotheses.tsv by noise and SNR."""


def create_example(results: Results, sources: ExampleSources, normalizer: TextNormalizer) -> Example:
    """Return a typical utterance, with what the best methods in its condition make of it."""
    condition = sources.audio.condition
    front_end = sources.front_end
    audio = sources.audio.open()
    speech = audio.speech
    seconds = np.divide(speech.lengths, front_end.rate)
    index = _choose_typical_utterance(results, condition.name, condition.snr_cell, seconds)
    methods = _rank_methods(results, sources, speech, index)

    def create_view(samples: Waveform) -> SignalView:
        return SignalView(front_end.log_mel(samples), samples)

    whole_recording = audio.read_recording(index, with_true_noise=True)
    assert isinstance(whole_recording, OracleRecording)
    span = slice(MAX_SECONDS * front_end.rate)
    recording = Recording(whole_recording.id, whole_recording.samples[span])
    clean = create_view(speech.read_samples(index)[span])
    noisy = create_view(recording.samples)
    views = {"Recording": clean} if condition.name == CLEAN else {"Clean": clean, "Test audio": noisy}
    views |= {f"Enhanced: {name}": create_view(samples) for name, samples in _run_enhancers(methods, recording)}
    if condition.name != CLEAN and (name := _find_method(methods, estimates_clean_spectrum)):
        pipeline = _prepare_pipeline(methods[name])
        estimate = _match_level(pipeline.extract_features([recording])[0].log_mel, clean.log_mel)
        compensated_samples = attenuate_to_spectrum(recording.samples, estimate, front_end)
        views[f"Compensated: {name}"] = SignalView(estimate, compensated_samples)

    level_views = {}
    if condition.snr is not None:
        true_noise = whole_recording.true_noise[span]
        views["True noise"] = create_view(true_noise)
        if name := _find_method(methods, estimates_noise):
            pipeline = _prepare_pipeline(methods[name])
            estimate_noise = prepare_method_noise_estimation(pipeline.config, pipeline.context)
            assert estimate_noise
            track = SignalView(estimate_noise(OracleRecording(recording.id, recording.samples, true_noise)))
            views[f"Noise estimate: {name}"] = track
            level_views = {"noisy": noisy, "true": views["True noise"], "tracked": track}

    alignments = {
        method: _align_texts(speech.texts[index], read_hypotheses(path)[index], normalizer)
        for method, path in sources.hypotheses.items()
    }
    return Example(
        condition=_describe_condition(condition.name, condition.snr_cell),
        id=strip_directories(recording.id),
        speaker=strip_directories(speech.speakers[index]),
        alignments=alignments,
        front_end=front_end,
        views=views,
        level_views=level_views,
    )


def find_worst_utterances(
    results: Results, method: str, speech: SpeechSet, hypotheses: HypothesisPaths, normalizer: TextNormalizer
) -> list[WorstUtterance]:
    """Return the utterances on which `method` makes the most errors, each in the condition where it makes them."""
    conditions = list(hypotheses)
    error_counts = np.array([results.get_error_counts((method, *key)).sum(axis=0) for key in conditions])
    max_counts = error_counts.max(axis=0)
    read_texts = cache(read_hypotheses)
    utterances = []
    for index in np.argsort(-max_counts, kind="stable")[:_WORST_UTTERANCE_COUNT]:
        if max_counts[index]:
            condition = conditions[error_counts[:, index].argmax()]
            alignment = _align_texts(speech.texts[index], read_texts(hypotheses[condition])[index], normalizer)
            utterance_id = strip_directories(speech.ids[index])
            speaker = strip_directories(speech.speakers[index])
            utterances.append(WorstUtterance(utterance_id, speaker, _describe_condition(*condition), alignment))
    return utterances


def _align_texts(reference: str, hypothesis: str, normalizer: TextNormalizer) -> Alignment:
    return align_with_equal_costs([normalizer.tokenize(reference)], [normalizer.tokenize(hypothesis)])[0]


def _describe_condition(noise: str, snr: str) -> str:
    return f"{noise} at {snr} dB" if snr else noise


def _rank_methods(results: Results, sources: ExampleSources, speech: SpeechSet, index: int) -> dict[str, StoredMethod]:
    """Return the methods in ascending order of WER, each as tuned, and with the fold that tests utterance `index`."""
    methods = {}
    for name in sort_methods(results, sorted(sources.methods), noise=sources.audio.condition.name):
        for method in select_best_candidate(sources.methods[name]):
            if not method.fold or speech.speakers[index] in method.fold.select_speakers(speech.speakers):
                methods[name] = method
    return methods


def _find_method(methods: Mapping[str, StoredMethod], is_suitable: Callable[[RecognizerConfig], bool]) -> str | None:
    return next((name for name, method in methods.items() if is_suitable(method.setup.config)), None)


def _prepare_pipeline(method: StoredMethod) -> Pipeline:
    pipeline = method.setup.config.prepare(method.load_context(), {})
    assert isinstance(pipeline, Pipeline)
    return pipeline


def _run_enhancers(methods: Mapping[str, StoredMethod], recording: Recording) -> Iterator[tuple[str, Waveform]]:
    """Yield what the recognizer received, for the best method of each enhancer that is not switched off."""
    shown_enhancers: list[EnhancerConfig] = []
    for name, method in methods.items():
        config = method.setup.config
        if not isinstance(config, EnhancedConfig) or not config.enhancer or config.enhancer in shown_enhancers:
            continue
        input_weight = config.get_input_weight(read_tuned_values(method.tuning))
        if input_weight < 1 and len(shown_enhancers) < _MAX_ENHANCER_COUNT:
            shown_enhancers.append(config.enhancer)
            enhance = config.enhancer.prepare(method.load_context(), input_weight=input_weight)
            yield name, enhance_recording(enhance, recording).samples


def _choose_typical_utterance(results: Results, noise: str, snr: str, seconds: Array) -> int:
    """Among those of a preferred length, choose the one whose error rates are nearest to the methods' WERs."""
    errors = np.array([results.compute_utterance_errors(method, noise, [snr]) for method in results.methods])
    overall_rates = errors.sum(axis=1, keepdims=True) / results.word_counts.sum()
    distances = np.abs(errors / np.maximum(results.word_counts, 1) - overall_rates).mean(axis=0)
    excess_seconds = np.abs(seconds - np.clip(seconds, *_PREFERRED_SECONDS))
    return int(np.lexsort((distances, excess_seconds, results.word_counts == 0))[0])


def _match_level(estimate: Frames, clean: Frames) -> Frames:
    """Methods return speech at a level of their own."""
    is_loud = clean >= np.quantile(clean, 0.9)
    return estimate + np.median((clean - estimate)[is_loud])


def attenuate_to_spectrum(noisy: Waveform, target: Frames, front_end: FrontEnd) -> Waveform:
    """Attenuate the audio wherever its log-mel spectra exceed the (frames, bands) `target`."""
    hop = get_hop_size(front_end.rate)
    spectra = stft(noisy, hop)
    log_gains = np.minimum(target - front_end.log_mel(noisy), 0) / 2
    frames = (np.arange(len(spectra)) * hop - front_end.frame / 2) / front_end.rate / HOP_SECONDS
    centres = front_end.mel_edges[1:-1]
    bands = np.interp(np.fft.rfftfreq(2 * hop, 1 / front_end.rate), centres, np.arange(len(centres)))
    gains = ndimage.map_coordinates(log_gains, np.meshgrid(frames, bands, indexing="ij"), order=1, mode="nearest")
    return istft(spectra * np.exp(gains), len(noisy))
