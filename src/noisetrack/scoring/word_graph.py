"""A transcript with sclite's markup as a graph: alternatives `{ a / b c / @ }` and optional words `(uh)`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from noisetrack.errors import InputError
from noisetrack.scoring.alignment import Tokens

WORD, OPTIONAL_WORD, EMPTY, JOIN = range(4)
"""The types of a state. EMPTY is the alternative `@`, and JOIN merges two alternatives."""

_ALTERNATIVES = re.compile(r"\{[^{}/]*/[^{}]*\}")
_OPTIONAL_OR_EMPTY = re.compile(r"(?:\((?<![^\s{/]\()[^\s(){}/]+\)|@(?<![^\s{/]@))(?![^\s}/])")
"""`(word)` or `@` as a whole token. Each look-behind follows a literal, which makes the search several times faster."""
_MARKUP = re.compile(f"([{{}}/]|{_OPTIONAL_OR_EMPTY.pattern})")


@dataclass(slots=True)
class WordGraph:
    """States in topological order. State 0 is the start, and the last state is the end."""

    tokens: list[str]
    """By state. It is '' for the start, and for an EMPTY or a JOIN state."""
    special_states: dict[int, tuple[int, int, int]]
    """Type, predecessor and second predecessor by state. Any other state is a WORD that follows the one before it."""

    def add_tokens(self, tokens: Sequence[str], predecessor: int, *, state_type: int = WORD) -> int:
        """Append a chain of states after `predecessor`, and return the index of its end."""
        if not tokens:
            return predecessor
        first_state = len(self.tokens)
        self.tokens += tokens
        self.special_states[first_state] = state_type, predecessor, predecessor
        if state_type != WORD:
            for state in range(first_state + 1, len(self.tokens)):
                self.special_states[state] = state_type, state - 1, state - 1
        return len(self.tokens) - 1

    def join_states(self, first: int, second: int) -> int:
        self.special_states[len(self.tokens)] = JOIN, first, second
        self.tokens.append("")
        return len(self.tokens) - 1

    def is_optional(self, state: int) -> bool:
        return state in self.special_states and self.special_states[state][0] == OPTIONAL_WORD


def has_markup(text: str, *, is_nist: bool) -> bool:
    """Return whether `text` needs a graph. Outside NIST's formats, parentheses are punctuation."""
    if "{" in text and _ALTERNATIVES.search(text):
        return True
    return is_nist and ("(" in text or "@" in text) and _OPTIONAL_OR_EMPTY.search(text) is not None


def build_linear_graph(tokens: Tokens) -> WordGraph:
    return WordGraph(["", *tokens], {0: (EMPTY, 0, 0)})


def parse_word_graph(text: str, tokenize: Callable[[str], Tokens], *, origin: str) -> WordGraph:
    """Parse the markup of `text`, and `tokenize` the text between it. Alternatives may be nested."""
    graph = build_linear_graph(())
    state = 0
    # For each unclosed brace: the state before it, and the last state of each alternative so far.
    open_groups: list[tuple[int, list[int]]] = []
    pieces = _MARKUP.split(text)
    pending_text = pieces[0]
    for markup, following_text in zip(pieces[1::2], pieces[2::2], strict=True):
        if markup == "/" and not open_groups:  # As in 'and/or' or '</s>'.
            pending_text += markup + following_text
            continue
        if pending_text.strip():
            state = graph.add_tokens(tokenize(pending_text), state)
        pending_text = following_text
        match markup:
            case "{":
                open_groups.append((state, []))
            case "/":
                start_state, end_states = open_groups[-1]
                end_states.append(state)
                state = start_state
            case "}":
                if not open_groups:
                    raise InputError(f"{origin}: '}}' has no matching '{{'. Write alternatives as '{{ a / b }}'.")
                for end_state in reversed(open_groups.pop()[1]):
                    state = graph.join_states(end_state, state)
            case "@":
                state = graph.add_tokens([""], state, state_type=EMPTY)
            case _:
                state = graph.add_tokens(tokenize(markup[1:-1]), state, state_type=OPTIONAL_WORD)
    if open_groups:
        raise InputError(f"{origin}: '{{' has no matching '}}'. Write alternatives as '{{ a / b }}'.")
    graph.add_tokens(tokenize(pending_text), state)
    return graph
