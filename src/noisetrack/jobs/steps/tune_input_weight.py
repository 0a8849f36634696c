"""Choose how much of the input is mixed back into an enhancer's output, for one recognizer and one noise."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from noisetrack._common.files import write_text
from noisetrack._common.progress import progress_logger
from noisetrack.conditions.condition import Condition
from noisetrack.data.speech import SpeechSet
from noisetrack.jobs.audio_selection import select_tuning_utterances
from noisetrack.jobs.condition_audio import ConditionAudio
from noisetrack.jobs.method_setup import MethodSetup
from noisetrack.jobs.transcript_cache import CachedConfig, CacheLocation
from noisetrack.recognizers.enhanced import EnhancedConfig
from noisetrack.recognizers.interface import DevSet
from noisetrack.scoring.wer import count_errors
from noisetrack.text.normalizers import TextNormalizer


def tune_input_weight(
    *,
    speech: Path,
    noises: Sequence[Path],
    mixtures: Sequence[Path],
    noise_samples: Sequence[Path],
    tuned_values: Path,
    setup: MethodSetup,
    conditions: Sequence[Condition],
    normalizer: TextNormalizer,
    cache: CacheLocation,
    thread_count: int,
) -> None:
    """`mixtures` has one file per condition. A limited amount of dev speech is divided among the conditions."""
    config = setup.config
    assert isinstance(config, EnhancedConfig)
    utterances = SpeechSet(speech)
    rate = setup.front_end.rate
    context = replace(setup.load_context(noise_samples, []), thread_count=thread_count)
    groups = select_tuning_utterances([length / rate for length in utterances.lengths], len(conditions))
    references = {index: normalizer.tokenize(utterances.texts[index]) for indices in groups for index in indices}

    def count_set_errors(indices: Sequence[int], hypotheses: Sequence[str]) -> int:
        tokens = [normalizer.tokenize(text) for text in hypotheses]
        return int(count_errors([references[index] for index in indices], tokens).sum())

    def iterate_dev_sets() -> Iterator[DevSet]:
        for number, (condition, path, indices) in enumerate(zip(conditions, mixtures, groups, strict=True), 1):
            progress_logger.info("dev set %d of %d", number, len(conditions))
            audio = ConditionAudio(condition, "dev", utterances, noises, path)
            if indices:
                iterate_batches = partial(audio.iterate_in_order, indices, rate, batch_size=len(indices))
                yield DevSet(context, iterate_batches, partial(count_set_errors, indices))

    result = replace(config, recognizer=CachedConfig(config.recognizer, cache)).tune(iterate_dev_sets())
    word_count = sum(len(references[index]) for indices in groups for index in indices)
    dev_wer = 100 * result.error_count / max(word_count, 1)
    write_text(tuned_values, json.dumps({"weights": result.values, "dev_wer": dev_wer}))
