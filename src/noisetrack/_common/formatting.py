"""Counts and lists within messages."""

from collections.abc import Iterable

_SHOWN = 8


def format_count(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def format_list(names: Iterable[str]) -> str:
    """Each once. A long list is cut short, and says by how many."""
    names = list(dict.fromkeys(names))
    if len(names) > _SHOWN:
        names = [*names[: _SHOWN - 1], f"{len(names) - _SHOWN + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
