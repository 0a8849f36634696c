"""Tune a method for one noise, on dev mixtures at a fixed set of SNRs."""

import json
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path

from noisetrack._common.files import write_text
from noisetrack._common.progress import progress_logger
from noisetrack.conditions.condition import Condition
from noisetrack.data.speech import SpeechSet
from noisetrack.jobs.condition_audio import ConditionAudio
from noisetrack.jobs.method_setup import MethodSetup
from noisetrack.pipeline.dev_selection import select_dev_batches
from noisetrack.recognizers.interface import DevSet, SpeakerBatch
from noisetrack.scoring.wer import count_errors
from noisetrack.text.normalizers import TextNormalizer


def tune_on_dev(
    *,
    speech: Path,
    noises: Sequence[Path],
    mixtures: Sequence[Path],
    noise_samples: Sequence[Path],
    models: Sequence[Path],
    tuned_values: Path,
    setup: MethodSetup,
    conditions: Sequence[Condition],
    normalizer: TextNormalizer,
) -> None:
    """`mixtures` has one file per condition, and `models` has each condition's models in turn."""
    utterances = SpeechSet(speech)
    rate = setup.front_end.rate
    tokenize = cache(normalizer.tokenize)
    selections = select_dev_batches(utterances, rate, len(conditions))
    references = [
        [tokenize(" ".join(utterances.transcripts[index])) for batch in batches for index in batch]
        for batches in selections
    ]
    models_per_condition = len(models) // len(conditions)
    load_context = lru_cache(maxsize=1)(partial(setup.load_context, noise_samples))

    def count_set_errors(set_index: int, hypotheses: Sequence[str]) -> int:
        return int(count_errors(references[set_index], [tokenize(text) for text in hypotheses]).sum())

    def iterate_batches(set_index: int, audio: ConditionAudio) -> Iterator[SpeakerBatch]:
        read_recording = partial(audio.read_calibrated, with_true_noise=setup.config.reads_true_noise)
        for batch in selections[set_index]:
            yield SpeakerBatch(utterances.speakers[batch[0]], [read_recording(index) for index in batch])

    def iterate_dev_sets() -> Iterator[DevSet]:
        for index, condition in enumerate(conditions):
            progress_logger.info("dev set %d of %d", index + 1, len(conditions))
            audio = ConditionAudio(condition, "dev", utterances, noises, mixtures[index])
            context = load_context(tuple(models[index * models_per_condition : (index + 1) * models_per_condition]))
            yield DevSet(context, partial(iterate_batches, index, audio), partial(count_set_errors, index))

    result = setup.config.tune(iterate_dev_sets())
    word_count = sum(len(words) for set_references in references for words in set_references)
    dev_wer = 100 * result.error_count / max(word_count, 1)
    write_text(tuned_values, json.dumps({"weights": result.values, "dev_wer": dev_wer}))
