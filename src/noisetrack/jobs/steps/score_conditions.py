"""Score every condition, and write the study's tables."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd

from noisetrack._common.digests import digest_values
from noisetrack._common.files import write_text
from noisetrack._common.formatting import format_count, format_list
from noisetrack._common.spreadsheet import escape_formulas
from noisetrack.conditions.condition import Condition
from noisetrack.data.speech import SpeechSet
from noisetrack.errors import InputError
from noisetrack.jobs.condition_audio import read_signature
from noisetrack.jobs.hypotheses import RunMetrics, read_hypotheses
from noisetrack.jobs.method_table import MethodRow
from noisetrack.jobs.transcript_diagnostics import diagnose_transcripts, list_diagnostic_notices
from noisetrack.report.csv_files import write_csv
from noisetrack.report.markdown import render_wer_markdown
from noisetrack.scoring.results import CONDITION_COLUMNS, Results
from noisetrack.scoring.wer import ERROR_TYPES, count_errors
from noisetrack.text.normalizers import TextNormalizer
lazy from noisetrack.report.fonts import find_missing_glyphs


def score_conditions(
    *,
    checks: Sequence[Path],
    speech: Path,
    mixtures: Sequence[Path],
    hypotheses: Sequence[Path],
    metrics: Sequence[Path],
    tuned_values: Sequence[Path],
    wer: Path,
    wer_markdown: Path,
    utterances: Path,
    methods: Path,
    attributes: Path,
    tuning: Path,
    diagnostics: Path,
    cost: Path,
    notices: Path,
    method_rows: Sequence[MethodRow],
    resampled_unit: str,
    utterance_attributes: Sequence[Mapping[str, str]],
    conditions: Sequence[Condition],
    normalizer: TextNormalizer,
    normalizer_description: str,
    corpus_notices: Sequence[str],
    caption: str,
) -> None:
    """`hypotheses` and `metrics` have a file for each of `method_rows`, in each of `conditions`.

    `normalizer_description` has the version of its library, so that an upgrade reruns the job.
    """
    speech_set = SpeechSet(speech)
    requirements = {row.name: row.requirements for row in method_rows}
    normalizer = normalizer.detect_language(speech_set.texts)
    messages = [*corpus_notices, *normalizer.check_references(speech_set.texts, origin="The test transcripts")]
    keys = [(method, condition.name, condition.snr_cell) for method, condition in product(requirements, conditions)]
    key_table = pd.DataFrame(keys, columns=CONDITION_COLUMNS)
    table, transcript_counts = _count_errors(speech_set, hypotheses, normalizer)
    labels = key_table.assign(
        test_set=digest_values(speech_set.ids, speech_set.transcripts, speech_set.lengths),
        audio=[read_signature(path) for path in mixtures] * len(requirements),
        scoring=normalizer.describe(),
        resampled=resampled_unit,
    )
    labels = labels.astype("category").loc[labels.index.repeat(len(speech_set))].reset_index(drop=True)
    results = Results(pd.concat([labels[CONDITION_COLUMNS], table, labels.drop(columns=CONDITION_COLUMNS)], axis=1))

    run_metrics = [RunMetrics.read(path) for path in metrics]
    messages += _list_notices(speech_set, dict(zip((key[0] for key in keys), run_metrics, strict=True)))
    totals = {method: Counter[str]() for method in requirements}
    for (method, _, _), run, counts in zip(keys, run_metrics, transcript_counts, strict=True):
        run.diagnostics.update(counts)
        totals[method].update(counts)
    messages += list_diagnostic_notices(totals)
    names = [*requirements, *(condition.name for condition in conditions)]
    if not "".join(names).isascii() and (missing_glyphs := find_missing_glyphs(names)):
        messages.append(f"No installed font can draw {format_list(missing_glyphs)} in the figures. Install one.")

    write_csv(utterances, results.utterances)
    write_csv(methods, pd.DataFrame(row.to_cells() for row in method_rows))
    write_csv(attributes, _tabulate_attributes(speech_set, utterance_attributes))
    write_csv(tuning, _tabulate_tuning(tuned_values, method_rows))
    diagnostic_table = _tabulate_diagnostics(keys, run_metrics)
    write_csv(diagnostics, diagnostic_table, "%.4f")
    costs = key_table.assign(real_time_factor=np.array([run.real_time_factor for run in run_metrics], float))
    write_csv(cost, costs.groupby("method", sort=False)["real_time_factor"].median().reset_index(), "%.3g")
    write_text(notices, "".join(f"{message}\n" for message in messages))
    markdown = render_wer_markdown(results, caption, requirements, messages, diagnostics=diagnostic_table)
    write_text(wer_markdown, markdown)
    write_csv(wer, results.build_wer_table())


def _count_errors(
    speech: SpeechSet, hypotheses: Sequence[Path], normalizer: TextNormalizer
) -> tuple[pd.DataFrame, list[dict[str, int]]]:
    """Return a row for each utterance of each file, and each file's diagnostics. Categories save memory."""
    tokenize = lru_cache(maxsize=100_000)(normalizer.tokenize)
    references = [tokenize(text) for text in speech.texts]
    if not any(references):
        raise InputError("The test transcripts have no words, so there is no WER. Add utterances with speech.")
    counts = []
    diagnostics = []
    for path in hypotheses:
        tokens = [tokenize(text) for text in read_hypotheses(path)]
        counts.append(count_errors(references, tokens))
        diagnostics.append(diagnose_transcripts(references, tokens))
    table = pd.DataFrame(
        {
            "utterance": pd.Categorical(escape_formulas(speech.ids)),
            "speaker": pd.Categorical(escape_formulas(speech.speakers)),
            "words": np.array([len(reference) for reference in references], np.int32),
        }
    )
    table = pd.concat([table] * len(hypotheses), ignore_index=True)
    table[ERROR_TYPES] = np.concatenate(counts, dtype=np.int32)
    return table, diagnostics


def _list_notices(speech: SpeechSet, metrics: Mapping[str, RunMetrics]) -> Iterator[str]:
    if silent_count := sum(not words for words in speech.transcripts):
        yield (
            f"The test set has {format_count(silent_count, 'utterance')} with no speech. "
            "Words that are recognized there count as insertions."
        )
    word_count = sum(map(len, speech.transcripts))
    for count in sorted({run.out_of_vocabulary_words for run in metrics.values()} - {0}):
        names = [name for name, run in metrics.items() if run.out_of_vocabulary_words == count]
        owner = "the recognizer" if len(names) == len(metrics) else format_list(names)
        yield (
            f"Of the {word_count} test words, {count} are not in the vocabulary of {owner}, and always count as "
            "errors. Check their spelling, or add them to the training speech or the lexicon."
        )


def _tabulate_attributes(speech: SpeechSet, attributes: Sequence[Mapping[str, str]]) -> pd.DataFrame:
    names = dict.fromkeys(name for row in attributes for name in row if name != "utterance")
    columns = {"utterance": speech.ids} | {name: [row.get(name, "") for row in attributes] for name in names}
    return pd.DataFrame(dict(zip(escape_formulas(columns), map(escape_formulas, columns.values()), strict=True)))


def _tabulate_tuning(paths: Sequence[Path], method_rows: Sequence[MethodRow]) -> pd.DataFrame:
    """A tuned method has a row for each candidate, and its own rows name the chosen `settings`."""
    rows = []
    for path in paths:
        tuned = json.loads(path.read_bytes())
        rows.append({"method": path.parent.name, "noise": path.stem, **tuned["weights"], "dev_wer": tuned["dev_wer"]})
    for method in method_rows:
        candidate_rows = [row for row in rows if row["method"] in method.candidates]
        for noise in dict.fromkeys(row["noise"] for row in candidate_rows):
            best = min((row for row in candidate_rows if row["noise"] == noise), key=itemgetter("dev_wer"))
            rows.append(best | {"method": method.name, "settings": method.candidates[best["method"]]})
    return pd.DataFrame(rows, columns=None if rows else ["method", "noise", "dev_wer"])


def _tabulate_diagnostics(keys: Sequence[tuple[str, str, str]], metrics: Sequence[RunMetrics]) -> pd.DataFrame:
    rows = [(*key, *item) for key, run in zip(keys, metrics, strict=True) for item in run.diagnostics.items()]
    return pd.DataFrame(rows, columns=[*CONDITION_COLUMNS, "measure", "mean"])
