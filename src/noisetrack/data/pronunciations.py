"""Read lexicons in the forms of CMUdict, Kaldi, the Montreal Forced Aligner and HTK.

A line is `WORD[(N)] [[OUTPUT]] [PROBABILITY ...] PHONE ...`. A repeated word is a variant.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from noisetrack.data.manifest_entry import DEFAULT_NORMALIZER
from noisetrack.text.files import normalize_label, read_lines
from noisetrack.text.normalizers import TextNormalizer

Pronunciations = dict[str, list[list[str]]]

_FRACTION = re.compile(r"\d*[.,]\d+(e[-+]?\d+)?|\d\.|\de[-+]\d+", re.IGNORECASE)
_NUMBER = re.compile(rf"{_FRACTION.pattern}|\d+", re.IGNORECASE)
_OUTPUT_SYMBOL = re.compile(r"\[.*\]")
_HTK_PAUSES = ("sp", "sil")
_SILENCE_STATISTIC_COUNT = 3
"""The numbers that may follow a pronunciation's probability, in Kaldi's lexiconp_silprob.txt and the aligner's."""


@dataclass
class _LexiconLine:
    number: int
    headword: str
    symbols: list[str]
    """The phones, at first with any numbers before them."""


def read_pronunciations(
    path: Path, problems: list[str], *, normalizer: TextNormalizer = DEFAULT_NORMALIZER
) -> Pronunciations:
    """Return each word's phone sequences, with words spelled as in transcripts. Bad lines are added to `problems`."""
    lines = list(_split_lines(read_lines(path)))
    _remove_probabilities(lines)
    _remove_final_pauses(lines)
    pronunciations: Pronunciations = {}
    # WALRUS' is another word than WALRUS, and stands for it only if the lexicon has no WALRUS.
    fallbacks: Pronunciations = {}
    for line in lines:
        words = normalizer.split_words(line.headword)
        if len(words) != 1:  # No transcript could hold such a word.
            continue
        if not line.symbols:
            message = f"'{line.headword}' has no phones. List them after it, with spaces between."
            problems.append(f"{path}, line {line.number}: {message}")
            continue
        if numbers := list(filter(_FRACTION.fullmatch, line.symbols)):
            message = f"'{numbers[0]}' is no phone. Write the word, then any probabilities, then its phones."
            problems.append(f"{path}, line {line.number}: {message}")
        lost_punctuation = not line.headword.isalnum() and _count_marks(words[0]) < _count_marks(line.headword)
        variants = (fallbacks if lost_punctuation else pronunciations).setdefault(words[0], [])
        if line.symbols not in variants:
            variants.append(line.symbols)
    if not pronunciations and not fallbacks:
        problems.append(
            f"{path} has no pronunciations. Write 'WORD PHONE PHONE ...' on each line, with spaces or tabs."
        )
    return fallbacks | pronunciations


def _count_marks(word: str) -> int:
    return sum(unicodedata.category(character)[0] in "PS" for character in word)


def _split_lines(lines: Sequence[str]) -> Iterator[_LexiconLine]:
    numbered_lines = [
        (number, line.strip())
        for number, line in enumerate(lines, 1)
        if line.strip() and not line.lstrip().startswith(("#", ";;;"))
    ]
    is_tab_separated = all("\t" in line for _, line in numbered_lines)
    for number, line in numbered_lines:
        if is_tab_separated and line[0] == line[-1] == '"':  # A spreadsheet quoted every cell.
            line = line.replace('"\t"', "\t")[1:-1].strip() or line
        headword, *symbols = normalize_label(line).partition(" # ")[0].split()
        if symbols and _OUTPUT_SYMBOL.fullmatch(symbols[0]):
            del symbols[0]
        elif is_tab_separated and " " in line.partition("\t")[0].strip() and symbols and symbols[0].isalpha():
            continue  # A phrase, whose second word is no phone.
        headword = re.sub(r"\(\d+\)$", "", headword).removeprefix("\\")
        if len(headword) > 2 and headword[0] == headword[-1] == '"':  # HTK escapes or quotes a word such as 'EM.
            headword = headword[1:-1]
        yield _LexiconLine(number, headword, symbols)


def _remove_probabilities(lines: Sequence[_LexiconLine]) -> None:
    """A probability may be written as 1, but X-SAMPA and numbered phone sets have a phone 1: the whole file decides."""
    numbered_lines = [line for line in lines if line.symbols and _NUMBER.fullmatch(line.symbols[0])]
    if not numbered_lines:
        return
    phones = {symbol for line in lines for symbol in dropwhile(_NUMBER.fullmatch, line.symbols)}
    has_probability_column = all(
        _FRACTION.fullmatch(line.symbols[0]) or line.symbols[0] in ("0", "1") for line in lines if line.symbols
    )
    for line in numbered_lines:
        first = line.symbols[0]
        is_whole_probability = first in ("0", "1") and (has_probability_column or (phones and first not in phones))
        if not (is_whole_probability or _FRACTION.fullmatch(first)):
            continue
        statistics = line.symbols[1 : 1 + _SILENCE_STATISTIC_COUNT]
        has_statistics = (
            len(line.symbols) > 1 + _SILENCE_STATISTIC_COUNT
            and all(map(_NUMBER.fullmatch, statistics))
            and (phones or any(map(_FRACTION.fullmatch, statistics)))
        )
        phone_start = 1 + _SILENCE_STATISTIC_COUNT if has_statistics else 1
        line.symbols = list(dropwhile(_FRACTION.fullmatch, line.symbols[phone_start:]))


def _remove_final_pauses(lines: Sequence[_LexiconLine]) -> None:
    """HTK's recipes end every word with a pause model. The recognizer has optional pauses of its own."""
    word_lines = [line for line in lines if len(line.symbols) > 1]
    if all(line.symbols[-1] in _HTK_PAUSES for line in word_lines):
        for line in word_lines:
            line.symbols.pop()
