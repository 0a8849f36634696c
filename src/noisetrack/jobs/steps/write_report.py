"""Write report.html, which is safe to send, and examples.html, which holds the study's speech."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from noisetrack._common.files import write_text
from noisetrack.data.speech import SpeechSet
from noisetrack.jobs.example_selection import ExampleSources
from noisetrack.jobs.examples import create_example, find_worst_utterances
from noisetrack.jobs.versions import list_library_versions
from noisetrack.report.csv_files import read_text_table
from noisetrack.report.enhancers import list_enhanced_methods
from noisetrack.report.examples_page import render_examples
from noisetrack.report.page import render_report
from noisetrack.report.study_description import StudyDescription
from noisetrack.report.study_tables import StudyTables, read_costs
from noisetrack.report.summary import sort_methods
from noisetrack.scoring.results import Results
from noisetrack.text.normalizers import TextNormalizer


def write_report(
    *,
    utterances: Path,
    methods: Path,
    cost: Path,
    notices: Path,
    tables: Sequence[Path],
    figures: Sequence[Path],
    speech: Path,
    hypotheses: Sequence[Path],
    example_files: Sequence[Path],
    report: Path,
    examples: Path,
    description: StudyDescription,
    private_settings: Mapping[str, Any],
    example_sources: Sequence[ExampleSources],
    normalizer: TextNormalizer,
    revision: str,
    templates_digest: str,
) -> None:
    """`tables` are named as the fields of `StudyTables`. `hypotheses` has a file for each condition of `utterances`."""
    results = Results.read(utterances.parent)
    messages = notices.read_text(encoding="utf-8").splitlines()
    study_tables = StudyTables(
        results,
        read_costs(cost),
        list_enhanced_methods(read_text_table(methods)),
        **{path.stem: read_text_table(path) for path in tables},
    )
    pngs = {path.stem: path.read_bytes() for path in figures}
    versions = {"noisetrack": revision} | list_library_versions()
    write_text(report, render_report(description, study_tables, pngs, notices=messages, versions=versions))

    speech_set = SpeechSet(speech)
    normalizer = normalizer.detect_language(speech_set.texts)
    paths: dict[str, dict[tuple[str, str], Path]] = {}
    for (method, noise, snr), path in zip(results.conditions, hypotheses, strict=True):
        paths.setdefault(method, {})[noise, snr] = path
    worst_utterances = {
        method: find_worst_utterances(results, method, speech_set, paths[method], normalizer)
        for method in sort_methods(results, results.methods, upper_bounds=description.upper_bounds)
    }
    typical_examples = (create_example(results, sources, normalizer) for sources in example_sources)
    page = render_examples(
        description.name, typical_examples, worst_utterances, notices=messages, settings=private_settings
    )
    write_text(examples, page)
