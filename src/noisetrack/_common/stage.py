"""The base class of all algorithms."""

from typing import Any, ClassVar


class Stage:
    """What every algorithm declares."""

    requirements: ClassVar[tuple[str, ...]] = ()
    """What it requires beyond clean training speech and the utterance, as the tables word it."""

    @property
    def trainables(self) -> tuple[Any, ...]:
        """The `Trainable`s that must be fitted before `prepare`."""
        return ()
