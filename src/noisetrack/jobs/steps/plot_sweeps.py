"""Write sweeps.csv, and draw WER against each swept setting."""

from pathlib import Path

from noisetrack.report.csv_files import read_text_table, write_csv
from noisetrack.report.style import save_captioned_figure
from noisetrack.report.summary import describe_whiskers
from noisetrack.report.sweeps import build_sweep_table, plot_sweep_curves
from noisetrack.scoring.results import Results


def plot_sweeps(*, utterances: Path, methods: Path, sweeps: Path, png: Path, pdf: Path, caption: str) -> None:
    results = Results.read(utterances.parent)
    method_table = read_text_table(methods)
    table = build_sweep_table(results, method_table)
    write_csv(sweeps, table)
    upper_bounds = method_table.loc[method_table["is_upper_bound"] == "True", "method"]
    figure = plot_sweep_curves(table, upper_bounds=list(upper_bounds))
    save_captioned_figure(figure, png, f"{caption}. {describe_whiskers(results)}")
