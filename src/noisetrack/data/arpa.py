"""Read the unigrams and bigrams of a language model in ARPA format."""

import math
import re
from collections.abc import Callable
from functools import cache
from itertools import dropwhile
from pathlib import Path

from noisetrack._common.formatting import format_count
from noisetrack.data.manifest_entry import DEFAULT_NORMALIZER
from noisetrack.data.ngrams import END, START, Ngrams
from noisetrack.errors import InputError
from noisetrack.text.files import read_lines
from noisetrack.text.normalizers import TextNormalizer

_SECTION_HEADING = re.compile(r"\\(\d{1,3})-grams:", re.IGNORECASE)
_MIN_LOG10_PROBABILITY = -99
_MAX_LOG10_BACKOFF = 99


def read_arpa(
    path: Path, *, notices: list[str] | None = None, normalizer: TextNormalizer = DEFAULT_NORMALIZER
) -> Ngrams:
    """Return the bigram model that the file's lower orders form. Higher orders are reported in `notices`."""

    @cache
    def normalize_token(token: str) -> str | None:
        """Return the token as transcripts spell it, or None for a tag such as <unk>."""
        words = (token.lower(),) if token.lower() in (START, END) else normalizer.split_words(token)
        return words[0] if len(words) == 1 else None

    model = Ngrams({})
    order = 0
    unused_counts: dict[int, int] = {}
    numbered_lines = enumerate(map(str.strip, read_lines(path)), 1)
    for line_number, line in dropwhile(lambda pair: pair[1].lower() != "\\data\\", numbered_lines):
        if line.lower() == "\\end\\" and order:
            break
        if heading := _SECTION_HEADING.fullmatch(line):
            order = int(heading[1])
        elif line and order > 2:
            unused_counts[order] = unused_counts.get(order, 0) + 1
        elif line and order:
            _add_ngram(model, line.split(), order, normalize_token, origin=f"{path}, line {line_number}")
    else:
        problem = "is cut short: it has no \\end\\ line" if order else "lacks the \\data\\ or \\1-grams: line"
        raise InputError(f"{path} {problem}. Give a whole language model as ARPA text, not binary.")
    if unused_counts and notices is not None:
        counts = ", ".join(format_count(count, f"{order}-gram") for order, count in unused_counts.items())
        notices.append(f"{path.name}: the search uses only unigrams and bigrams. Not used: {counts}.")
    model.unigrams.pop(START, None)
    model.unigrams.setdefault(END, 0.0)
    return model.restrict_vocabulary(model.words)


def _add_ngram(
    model: Ngrams, fields: list[str], order: int, normalize_token: Callable[[str], str | None], *, origin: str
) -> None:
    try:
        log10_probability, log10_backoff = map(float, [fields[0], *(fields[order + 1 :] or ["0"])])
        if len(fields) <= order or not (log10_probability <= 1e-3 and log10_backoff <= _MAX_LOG10_BACKOFF):
            raise ValueError
    except ValueError:
        raise InputError(
            f"{origin}: write a log10 probability of 0 or less, {format_count(order, 'word')} "
            "and an optional back-off weight, with decimal points."
        ) from None
    history = normalize_token(fields[1])
    word = normalize_token(fields[order])
    if not history or not word or (order == 2 and word == START):
        return
    log_probability = math.log(10) * max(log10_probability, _MIN_LOG10_PROBABILITY)
    table = model.unigrams if order == 1 else model.bigrams.setdefault(history, {})
    if log_probability > table.get(word, -math.inf):  # Of two spellings of a word, the likelier is kept.
        table[word] = log_probability
        if order == 1:
            model.backoffs[word] = math.log(10) * max(log10_backoff, _MIN_LOG10_PROBABILITY)
