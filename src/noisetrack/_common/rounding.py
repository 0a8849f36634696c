"""The one way in which tables and sentences round a number."""

import math
from decimal import ROUND_HALF_UP, Decimal, localcontext


def format_number(value: float, decimals: int = 1, *, signed: bool = False) -> str:
    """Return `value` with halves rounded away from zero, and never '-0.0'. NaN gives ''.

    `signed` puts a plus sign before a value that is not negative.
    """
    if math.isnan(value):
        return ""
    with localcontext(rounding=ROUND_HALF_UP):
        # Nine decimals drop the binary error that would make 0.35 round down.
        return format(Decimal(f"{value:.9f}"), f"{'+' if signed else ''}z.{decimals}f").replace("Infinity", "inf")
