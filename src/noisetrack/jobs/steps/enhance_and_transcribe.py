"""Run a pretrained recognizer, bare or behind an enhancer, in one condition."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from noisetrack._common.progress import progress_logger
from noisetrack.conditions.condition import Condition
from noisetrack.data.speech import SpeechSet
from noisetrack.jobs.condition_audio import ConditionAudio
from noisetrack.jobs.hypotheses import RunMetrics, write_hypotheses
from noisetrack.jobs.method_setup import StoredMethod, read_tuned_values, select_best_candidate
from noisetrack.jobs.processor_time import measure_processor_seconds
from noisetrack.jobs.transcript_cache import CachedConfig, CacheLocation
from noisetrack.recognizers.enhanced import EnhancedConfig


def enhance_and_transcribe(
    *,
    speech: Path,
    noises: Sequence[Path],
    mixtures: Path,
    noise_samples: Sequence[Path],
    tuned_values: Sequence[Path],
    hypotheses: Path,
    metrics: Path,
    candidates: Sequence[StoredMethod],
    condition: Condition,
    cache: CacheLocation,
    thread_count: int,
) -> None:
    """`candidates` has the method for each value of a `tune` setting, with its input files."""
    method = select_best_candidate(candidates)[0]
    config = method.setup.config
    assert isinstance(config, EnhancedConfig)
    context = replace(method.load_context(), thread_count=thread_count)
    cached_config = CachedConfig(config.recognizer, cache)
    recognizer = replace(config, recognizer=cached_config).prepare(context, read_tuned_values(method.tuning))

    utterances = SpeechSet(speech)
    rate = context.front_end.rate
    audio = ConditionAudio(condition, method.setup.split, utterances, noises, mixtures)
    texts: list[str] = []
    start_seconds = measure_processor_seconds()
    for batch in audio.iterate_in_order(range(len(utterances)), rate, batch_size=config.recognizer.batch_size):
        texts += recognizer.transcribe(batch)
        progress_logger.info("%d of %d utterances", len(texts), len(utterances))
    seconds = measure_processor_seconds() - start_seconds + cached_config.prepare(context, {}).cost_correction_seconds
    RunMetrics(real_time_factor=seconds * rate / sum(utterances.lengths)).write(metrics)
    write_hypotheses(hypotheses, utterances, texts)
