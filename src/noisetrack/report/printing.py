"""Print a command's tables in the format that `--format` selects."""

import sys
from collections.abc import Sequence

from noisetrack._common.formatting import format_list
from noisetrack.report.latex import find_unsupported_cells, render_latex
from noisetrack.report.tables import Table, render_csv, render_markdown, render_plain_text

_RENDERERS = {"text": render_plain_text, "markdown": render_markdown, "latex": render_latex}


def print_tables(style: str, tables: Sequence[Table], notes: Sequence[str], warnings: Sequence[str]) -> None:
    """Print `tables`, then `warnings` and `notes`. If standard output is redirected, warnings also go to stderr."""
    if style == "csv":
        (table,) = tables
        sys.stdout.write(render_csv(table))
    else:
        sys.stdout.write(_RENDERERS[style](tables, [*warnings, *notes]))
    if style == "csv" or not sys.stdout.isatty():
        sys.stderr.writelines(f"noisetrack: {warning}\n" for warning in warnings)
    if style == "latex" and (cells := find_unsupported_cells(tables)):
        sys.stderr.write(f"noisetrack: pdfLaTeX lacks characters of {format_list(cells)}: code points replace them.\n")
