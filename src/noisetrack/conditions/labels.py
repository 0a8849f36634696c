"""How a condition is spelled in paths and tables."""

import math

from noisetrack._common.decimals import parse_decimal

CLEAN = "clean"
NO_SNR = "none"


def format_snr(snr: float | None) -> str:
    """Return the one spelling of an SNR in dB: 10 for 10.0, and 0 for -0.0."""
    return NO_SNR if snr is None else repr(snr + 0.0).removesuffix(".0")


def normalize_snr(text: str) -> str | None:
    """Return `format_snr` of a typed SNR such as "10.0 dB", or None if it is not a number."""
    snr = parse_decimal(text, "db")
    return None if math.isnan(snr) else format_snr(snr)
