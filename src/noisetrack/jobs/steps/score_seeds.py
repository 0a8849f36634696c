"""Measure how far each method's WER varies with the seed of the mixtures and the particles."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from noisetrack.data.speech import SpeechSet
from noisetrack.jobs.hypotheses import read_hypotheses
from noisetrack.report.csv_files import write_csv
from noisetrack.scoring.wer import count_errors
from noisetrack.text.normalizers import TextNormalizer


def score_seeds(
    *,
    speech: Path,
    hypotheses: Sequence[Path],
    spread: Path,
    wer_by_seed: Path,
    replicates: Sequence[tuple[int, str, str, str]],
    normalizer: TextNormalizer,
    normalizer_description: str,
) -> None:
    """`replicates` has the seed, method, noise and SNR of each of `hypotheses`.

    `normalizer_description` has the version of its library, so that an upgrade reruns the job.
    """
    texts = SpeechSet(speech).texts
    normalizer = normalizer.detect_language(texts)
    references = [normalizer.tokenize(text) for text in texts]
    word_count = sum(map(len, references))
    rows = []
    for replicate, path in zip(replicates, hypotheses, strict=True):
        error_counts = count_errors(references, [normalizer.tokenize(text) for text in read_hypotheses(path)])
        rows.append((*replicate, 100 * error_counts.sum() / word_count))
    rates = pd.DataFrame(rows, columns=["seed", "method", "noise", "snr", "wer"])
    write_csv(wer_by_seed, rates)

    rates = pd.concat([rates, rates.assign(noise="all")])
    means = rates.groupby(["method", "noise", "seed"], sort=False)["wer"].mean()
    statistics = {"seeds": "size", "mean": "mean", "sd": "std", "lowest": "min", "highest": "max"}
    write_csv(spread, means.groupby(["method", "noise"], sort=False).agg(**statistics).reset_index())
