"""Tables as a complete LaTeX document with booktabs rules."""

import re
from collections.abc import Sequence

from noisetrack.report.tables import Table

_MAX_TABULAR_ROWS = 45
"""A longer table is a `longtable`, which breaks across pages."""
_MIN_PAPER_WIDTH_POINTS = 595
_MAX_PAPER_WIDTH_POINTS = 5000
_NARROW_CHARACTER = re.compile(r"[ -$(-*,-;a-ln-vx-z\[\]]")
"""Characters under 6 points wide. The others are under 11."""
_ESCAPES = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
}
_UNSUPPORTED_CHARACTER = re.compile(
    r"[^ -~\u00c0-\u0125\u0128-\u0137\u0139-\u013e\u0141-\u0148\u014a-\u0165\u0168-\u017e]"
)
"""pdfLaTeX's fonts have only ASCII and most accented Latin letters."""
_ESCAPED_CHARACTER = re.compile(r"[&%$#_{}\\~^`']|" + _UNSUPPORTED_CHARACTER.pattern)
_LIGATURE_START = re.compile(r"([-<>,])(?=\1)")


def escape_latex(text: str) -> str:
    """Return `text` as literal LaTeX. A character that pdfLaTeX cannot typeset becomes its code point."""
    text = _ESCAPED_CHARACTER.sub(lambda match: _ESCAPES.get(match[0], f"<U+{ord(match[0]):04X}>"), text)
    text = _LIGATURE_START.sub(r"\1{}", text)
    # The preceding \\ would read a leading [ or * as its argument.
    return "{}" + text if text.lstrip().startswith(("[", "*")) else text


def find_unsupported_cells(tables: Sequence[Table]) -> list[str]:
    """Return the titles and cells that `escape_latex` writes with code points."""
    rows = (row for table in tables for row in ([table.title], table.header, *table.rows))
    return [cell for row in rows for cell in row if _UNSUPPORTED_CHARACTER.search(cell)]


def render_latex(tables: Sequence[Table], notes: Sequence[str]) -> str:
    """Return a document for pdflatex whose page is wide enough for every table."""
    required_width = max(_estimate_width_points(table) + 80 for table in tables)
    paper_width = min(max(required_width, _MIN_PAPER_WIDTH_POINTS), _MAX_PAPER_WIDTH_POINTS)
    lines = [
        r"\documentclass{article}",
        r"\usepackage[T1]{fontenc}",
        r"\usepackage{booktabs,longtable}",
        rf"\usepackage[paperwidth={paper_width}pt,paperheight=845pt,margin=40pt]{{geometry}}",
        r"\pagestyle{empty}\setlength{\parskip}{1ex}\setlength{\LTleft}{0pt}",
        r"\begin{document}\raggedright",
        *(line for table in tables for line in _render_table(table)),
        *(f"{escape_latex(note)}\n" for note in notes),
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"


def _format_number(text: str) -> str:
    return escape_latex(text).replace("-", "$-$").replace("inf", r"$\infty$")


def _render_table(table: Table) -> list[str]:
    def render_row(row: Sequence[str]) -> str:
        cells = (
            _format_number(cell) if index in table.numeric else escape_latex(cell) for index, cell in enumerate(row)
        )
        return " & ".join(cells) + r" \\"

    is_long = len(table.rows) > _MAX_TABULAR_ROWS
    environment = "longtable" if is_long else "tabular"
    alignments = "".join("r" if index in table.numeric else "l" for index in range(len(table.header)))
    return [
        rf"\textbf{{{escape_latex(table.title)}}}\par\nopagebreak",
        rf"\begin{{{environment}}}{{{alignments}}}",
        r"\toprule",
        " & ".join(map(escape_latex, table.header)) + r" \\",
        r"\midrule",
        *([r"\endhead"] if is_long else []),
        *map(render_row, table.rows),
        r"\bottomrule",
        rf"\end{{{environment}}}",
        "",
    ]


def _estimate_width_points(table: Table) -> int:
    """Return an upper bound on the table's width, with 12 points of padding per column."""
    total_width = 0
    for column in zip(table.header, *table.rows, strict=True):
        cells = map(escape_latex, set(column))
        total_width += 12 + max(11 * len(cell) - 5 * len(_NARROW_CHARACTER.findall(cell)) for cell in cells)
    return total_width
