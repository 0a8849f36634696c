"""Ranges of settings. A study's file is checked against them before any job starts."""

from typing import Annotated, Literal

from annotated_types import Ge, Gt, Interval, Le, MinLen

Positive = Annotated[float, Gt(0), Le(1e6)]
NonNegative = Annotated[float, Ge(0), Le(1e6)]
Fraction = Annotated[float, Interval(ge=0, le=1)]
Rounds = Annotated[int, Interval(ge=0, le=100)]
Count = Annotated[int, Interval(ge=1, le=4096)]
Layers = Annotated[tuple[Count, ...], MinLen(1)]
Sharpness = Annotated[float, Interval(ge=0.1, le=2)]
Decibels = Annotated[float, Interval(ge=-100, le=100)]
Snr = Annotated[float, Interval(ge=-60, le=120)]

TrainNoises = tuple[str, ...]
"""Names of noises. `tested` stands for the condition's own."""
TrainSnrs = Annotated[tuple[Snr | Literal["clean", "tested"], ...], MinLen(1)]
"""Training utterances take these in turn. `tested` reveals the condition's SNR: an upper bound."""
