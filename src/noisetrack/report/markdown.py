"""wer.md: the WER tables in Markdown."""

from collections.abc import Mapping, Sequence

lazy import pandas as pd

from noisetrack._common.formatting import format_count
from noisetrack._common.rounding import format_number
from noisetrack.conditions.labels import CLEAN
from noisetrack.report.summary import get_unit
from noisetrack.report.tables import escape_markdown, render_markdown_table
from noisetrack.scoring.results import CONDITION_COLUMNS, Results

FAILURE_HEADINGS = {"looped_utterances": "Looped utterances", "words_without_speech": "Words without speech"}


def render_wer_markdown(
    results: Results,
    caption: str,
    requirements: Mapping[str, Sequence[str]],
    notices: Sequence[str],
    *,
    diagnostics: pd.DataFrame | None = None,
) -> str:
    """Return wer.md. `requirements` lists what each method requires, and `notices` are sentences of plain text.

    `diagnostics` is the content of diagnostics.csv.
    """
    utterances = format_count(len(results.word_counts), "utterance")
    words = format_count(results.word_counts.sum(), get_unit(results))
    sections = [
        f"# {get_unit(results).capitalize()} error rate (%)\n",
        f"{caption}. {utterances} and {words} in each condition.\n",
        *(f"{escape_markdown(notice)}\n" for notice in notices),
        f"## {_format_mean_heading(results)}\n",
        _render_mean_table(results, requirements),
        f"{results.describe_resampling()} Requirements are beyond clean training speech and the utterance itself.\n",
    ]
    for noise in results.noises:
        if results.list_snrs(noise):
            sections += [f"## {escape_markdown(noise)}\n", _render_noise_table(results, noise)]
    if diagnostics is not None:
        sections += _render_fault_section(diagnostics)
    return "\n".join(sections)


def _format_mean_heading(results: Results) -> str:
    if not results.noises:
        return "Clean speech"
    has_all_snrs = all(results.list_snrs(noise) for noise in results.noises)
    return f"Mean over {', '.join(results.snrs)} dB" if has_all_snrs else "Mean over all conditions but clean speech"


def _render_mean_table(results: Results, requirements: Mapping[str, Sequence[str]]) -> str:
    """The last WER of a row is the one that ranks it: the mean in noise, or clean speech if there is no noise."""
    noises = [CLEAN, *results.noises] if results.noises else []
    headings = ["Clean", *map(escape_markdown, results.noises), "Mean"] if results.noises else ["Clean"]
    header = ["Method", *headings, "95% interval", "Requires"]
    rows = []
    for method in results.methods:
        mean = results.estimate_wer(method)
        rows.append(
            [
                escape_markdown(method),
                *(format_number(results.compute_wer(method, noise)) for noise in noises),
                f"**{format_number(mean.value)}**",
                f"{format_number(mean.low)}-{format_number(mean.high)}",
                ", ".join(requirements[method]) or "nothing more",
            ]
        )
    return render_markdown_table(header, rows, numeric_columns=range(1, len(header) - 1))


def _render_noise_table(results: Results, noise: str) -> str:
    noise_snrs = results.list_snrs(noise)
    header = ["Method", *(f"{snr} dB" for snr in noise_snrs), "Mean"]
    column_snrs = [*([snr] for snr in noise_snrs), noise_snrs]
    rows = [
        [
            escape_markdown(method),
            *(format_number(results.compute_wer(method, noise, snrs=snrs)) for snrs in column_snrs),
        ]
        for method in results.methods
    ]
    return render_markdown_table(header, rows, numeric_columns=range(1, len(header)))


def _render_fault_section(diagnostics: pd.DataFrame) -> list[str]:
    """Return the blocks of a section on the conditions with a nonzero count of `FAILURE_HEADINGS`, if any has one."""
    faults = diagnostics[diagnostics["measure"].isin(FAILURE_HEADINGS) & (diagnostics["mean"] != 0)]
    rows = []
    for key, condition_faults in faults.groupby(CONDITION_COLUMNS, sort=False):
        counts = dict(zip(condition_faults["measure"], condition_faults["mean"], strict=True))
        labels = (escape_markdown(str(label)) for label in key)
        rows.append([*labels, *(format_number(counts.get(measure, 0), 0) for measure in FAILURE_HEADINGS)])
    if not rows:
        return []
    header = ["Method", "Noise", "SNR (dB)", *FAILURE_HEADINGS.values()]
    return [
        "## Loops, and words without speech\n",
        "Transcripts that repeat themselves, and words recognized in clips with no speech. The WERs include both.\n",
        render_markdown_table(header, rows, numeric_columns=range(2, len(header))),
    ]
