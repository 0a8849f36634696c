"""What the report says of a study, apart from its results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class MethodDescription:
    summary: str = ""
    source: str = ""
    requirements: Sequence[str] = ()
    stages: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class StudyDescription:
    """Safe to send: it names no speaker, utterance or data file."""

    name: str
    caption: str
    speech: str
    """Such as 'recorded speech (AN4)'."""
    recognizers: Sequence[str]
    """Each kind of recognizer, as a phrase."""
    methods: Mapping[str, MethodDescription]
    settings: Mapping[str, Any]
    """With the defaults filled in."""
    raw_settings: Mapping[str, Any]
    """As a study's file that repeats the run."""
    upper_bounds: Sequence[str] = ()
    noise_trained: Sequence[str] = ()
    """The methods that are trained on noisy speech."""
    enhancers: Mapping[str, str] = field(default_factory=dict)
    """What each enhancer is."""
    credits: Sequence[tuple[str, str, str]] = ()
    """Each data set's name, source and licence."""
