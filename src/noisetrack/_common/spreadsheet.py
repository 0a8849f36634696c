"""Users' text in a table, which a spreadsheet must not evaluate."""

from collections.abc import Iterable

_FORMULA_PREFIXES = ("=", "+", "-", "@")


def escape_formulas(cells: Iterable[str]) -> list[str]:
    """Put an apostrophe before each cell that a spreadsheet would take for a formula."""
    return [f"'{cell}" if cell.startswith(_FORMULA_PREFIXES) else cell for cell in cells]


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `escape_formulas` added, and no other."""
    return cell[1:] if cell.startswith("'") and cell.startswith(_FORMULA_PREFIXES, 1) else cell
