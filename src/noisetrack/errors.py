"""Errors that the user can correct. They are shown as a message, with no traceback."""

from collections.abc import Collection, Iterable
lazy from difflib import get_close_matches


class InputError(Exception):
    """Invalid input. The message names the file or the key, and the remedy."""


def suggest_name(name: object, known_names: Iterable[str]) -> str:
    """Return a sentence with the closest match to `name` in `known_names`, or else with all of them."""
    choices = list(known_names)
    matches = get_close_matches(str(name).lower(), choices, n=1)
    return f"Did you mean '{matches[0]}'?" if matches else f"Choose from: {', '.join(choices)}."


def resolve_name_case(choices: Collection[str], name: str, problem: str) -> str:
    """Return the choice that equals `name` but for letter case. `problem` starts the error message."""
    for choice in choices:
        if choice.lower() == name.lower():
            return choice
    raise InputError(f"{problem} '{name}'. {suggest_name(name, choices)}")
