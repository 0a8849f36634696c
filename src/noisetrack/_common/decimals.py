"""Numbers as people type them."""

import math


def parse_decimal(text: str, unit: str = "") -> float:
    """With a decimal point or comma. NaN if it is no finite number."""
    text = text.lower().removesuffix(unit).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return math.nan
    return value + 0.0 if math.isfinite(value) else math.nan  # The sum turns -0 into 0.
