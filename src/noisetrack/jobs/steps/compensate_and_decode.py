"""Run one method in one condition."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._common.progress import progress_logger
from noisetrack.conditions.condition import Condition
from noisetrack.data.speech import SpeechSet
from noisetrack.jobs.condition_audio import ConditionAudio
from noisetrack.jobs.hypotheses import RunMetrics, write_hypotheses
from noisetrack.jobs.method_setup import StoredMethod, read_tuned_values, select_best_candidate
from noisetrack.jobs.processor_time import measure_processor_seconds


def compensate_and_decode(
    *,
    speech: Path,
    noises: Sequence[Path],
    mixtures: Path,
    noise_samples: Sequence[Path],
    models: Sequence[Path],
    tuned_values: Sequence[Path],
    hypotheses: Path,
    metrics: Path,
    candidates: Sequence[StoredMethod],
    condition: Condition,
) -> None:
    """`candidates` has the method for each fold and each value of a `tune` setting, with its input files."""
    utterances = SpeechSet(speech)
    rate = candidates[0].setup.front_end.rate
    audio = ConditionAudio(condition, candidates[0].setup.split, utterances, noises, mixtures)
    texts: dict[str, str] = {}
    diagnostics = defaultdict[str, list[Array]](list)
    processor_seconds = 0.0
    out_of_vocabulary_count = 0
    for method in select_best_candidate(candidates):
        config = method.setup.config
        context = method.load_context()
        context.diagnostics = diagnostics
        recognizer = config.prepare(context, read_tuned_values(method.tuning))
        speakers = method.fold.select_speakers(utterances.speakers) if method.fold else set(utterances.speakers)

        start_seconds = measure_processor_seconds()
        for batch in audio.iterate_batches(rate, speakers=speakers, with_true_noise=config.reads_true_noise):
            ids = [recording.id for recording in batch.recordings]
            texts.update(zip(ids, recognizer.transcribe(batch), strict=True))
            progress_logger.info("%d of %d utterances", len(texts), len(utterances))
        processor_seconds += measure_processor_seconds() - start_seconds

        if vocabulary := set(recognizer.vocabulary or ()):
            for speaker, words in zip(utterances.speakers, utterances.transcripts, strict=True):
                out_of_vocabulary_count += sum(word not in vocabulary for word in words) if speaker in speakers else 0

    RunMetrics(
        real_time_factor=processor_seconds * rate / sum(utterances.lengths),
        diagnostics={name: float(np.concatenate(values).mean()) for name, values in diagnostics.items()},
        out_of_vocabulary_words=out_of_vocabulary_count,
    ).write(metrics)
    write_hypotheses(hypotheses, utterances, [texts[utterance_id] for utterance_id in utterances.ids])
