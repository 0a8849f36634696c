"""report.html: the results of a study, without its audio, transcripts, utterance ids or speakers' names."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from noisetrack._common.rounding import format_number
from noisetrack.report import result_tables, summary
from noisetrack.report.claim_grid import build_claim_grid
from noisetrack.report.enhancers import format_enhancer_findings
from noisetrack.report.figure_plan import FILTER_FAMILY_TITLES
from noisetrack.report.glossary import define_terms
from noisetrack.report.privacy import split_notices
from noisetrack.report.rendering import render_template
from noisetrack.report.study_description import StudyDescription
from noisetrack.report.study_tables import StudyTables
from noisetrack.report.tables import format_method_label


def render_report(
    study: StudyDescription,
    tables: StudyTables,
    figures: Mapping[str, bytes],
    *,
    notices: Sequence[str] = (),
    versions: Mapping[str, str],
) -> str:
    """Return report.html. `figures` has PNG files by name, and `notices` are the lines of notices.txt."""
    results = tables.results
    candidates = summary.list_candidates(results, upper_bounds=study.upper_bounds)
    ranking = summary.compute_ranking(results, candidates)
    labels = {
        method: format_method_label(method, is_upper_bound=method in study.upper_bounds)
        for method in summary.sort_methods(results, results.methods, upper_bounds=study.upper_bounds)
    }
    headline = summary.format_headline(ranking, upper_bounds=study.upper_bounds)
    findings = [
        *format_enhancer_findings(results, tables.enhanced_methods, tables.tuning),
        *summary.format_findings(results, ranking, upper_bounds=study.upper_bounds, noise_trained=study.noise_trained),
        *_describe_seeds(tables.seeds, [ranking.best_method, *list(ranking.differences)[:1]]),
    ]
    claims = build_claim_grid(tables.claims)
    claim_texts = [claim.text for claim in claims.paper_claims + claims.survey_claims] if claims else []
    method_texts = [f"{name} {method.summary}" for name, method in study.methods.items()]
    figure_texts = ["AR log-mel"] if "fig2" in figures else []
    named_methods = _find_named_methods(" ".join([headline, *findings]), list(labels))
    public_notices, private_notice_count = split_notices(notices)
    return render_template(
        "page.html",
        study=study,
        results=results,
        conditions=summary.describe_conditions(results),
        counts_characters=summary.counts_characters(results),
        headline=headline,
        findings=findings,
        named_methods=named_methods,
        first_terms=define_terms(study.methods[name].summary for name in named_methods),
        notices=public_notices,
        private_notice_count=private_notice_count,
        labels=labels,
        terms=define_terms([*study.recognizers, *method_texts, *claim_texts, *figure_texts]),
        tables=_build_tables(tables, labels, ranking, candidates),
        unmeasured_methods=[method for method in labels if method not in tables.costs],
        figures=figures,
        family_titles=FILTER_FAMILY_TITLES,
        claims=claims,
        command=shlex.join(["noisetrack", "run", f"./{study.name}.yaml"]),
        versions=versions,
    )


def _build_tables(
    tables: StudyTables,
    labels: Mapping[str, str],
    ranking: summary.Ranking,
    candidates: Sequence[str],
) -> dict[str, Any]:
    """Return the page's tables, or lists of them, by their names in the template. One that is absent is None."""
    results = tables.results
    page_tables: dict[str, Any] = dict.fromkeys(["seeds", "sweeps", "enhancers", "failures", "tuning"]) | {
        "means": result_tables.build_mean_table(results, labels, ranking, tables.costs),
        "winners": result_tables.build_winner_table(results, candidates),
        "by_snr": result_tables.build_snr_tables(results, labels),
        "error_types": result_tables.build_error_type_table(results, labels),
    }
    if tables.seeds is not None and not tables.seeds.empty:
        page_tables["seeds"] = result_tables.build_seed_table(tables.seeds, labels)
    if tables.sweeps is not None:
        page_tables["sweeps"] = result_tables.build_sweep_tables(results, tables.sweeps, labels)
    if tables.enhancement is not None and (enhanced_methods := tables.enhanced_methods):
        page_tables["enhancers"] = result_tables.build_enhancer_tables(
            results, enhanced_methods, tables.enhancement, tables.tuning
        )
    if tables.diagnostics is not None:
        page_tables["failures"] = result_tables.build_failure_table(results, tables.diagnostics, labels)
    if tables.tuning is not None:
        page_tables["tuning"] = result_tables.build_tuning_table(tables.tuning)
    return page_tables


def _describe_seeds(seeds: pd.DataFrame | None, methods: Sequence[str]) -> list[str]:
    if seeds is None:
        return []
    rows = seeds[(seeds["noise"] == "all") & seeds["method"].isin(methods)]
    return [
        f"Over {row.seeds} seeds (other random draws), {row.method} averages {format_number(float(row.mean))}%, "
        f"from {format_number(float(row.lowest))} to {format_number(float(row.highest))}."
        for row in rows.itertuples()
    ]


def _find_named_methods(text: str, methods: Sequence[str]) -> list[str]:
    """Return the `methods` whose whole names occur in `text`."""
    return [method for method in methods if re.search(rf"(?<![\w+-]){re.escape(method)}(?![\w+-]|\.\w)", text)]
