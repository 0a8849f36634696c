"""Normalization of transcripts into the tokens that are scored, or that a recognizer is trained on."""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import chain
from typing import Literal
lazy from importlib.metadata import version

lazy from whisper_normalizer.english import EnglishTextNormalizer

from noisetrack._common.digests import digest_values
from noisetrack._common.formatting import format_count
from noisetrack.errors import InputError
from noisetrack.text.equivalents import SpellingTable, Tokens
from noisetrack.text.equivalents import read_equivalents as read_equivalents
lazy from noisetrack.text import basic_normalizer, transcript_checks

type Tokenizer = Callable[[str], Tokens]

_LANGUAGE_TAG = re.compile(r"([A-Za-z]{2,3})(?:[-_][A-Za-z0-9]{2,8})*")
_PLAIN_TEXT = re.compile(r"[a-z0-9 \n]*")
"""Text that `basic` leaves as it is. It needs no normalization and no checks."""
_CACHE_SIZE = 1 << 17


def tokenize_transcript(text: str, *, language: str | None = None) -> tuple[str, ...]:
    """Return the lower-case words of `text`, without tags, and without punctuation outside words and numbers."""
    return _create_basic_tokenizer(_parse_language(language), fold=False)(text)


@dataclass(frozen=True)
class TextNormalizer:
    """A study's `scoring` section, and the options of `noisetrack score`."""

    normalizer: Literal["basic", "english", "none"] = "basic"
    language: str | None = None
    """An ISO 639 code, with or without a region: 'tr', 'pt-BR'."""
    unit: Literal["word", "character"] | None = None
    """None scores words, and makes `check_references` refuse text that has no spaces between them."""
    equivalents: tuple[tuple[str, ...], ...] = ()
    """Groups of spellings that count as the same."""

    def __post_init__(self) -> None:
        primary_language = _parse_language(self.language)
        if self.normalizer == "english" and primary_language not in (None, "en", "eng"):
            raise ValueError(f"normalizer 'english' does not apply to language {self.language!r}; use 'basic'")

    def tokenize(self, text: str) -> tuple[str, ...]:
        """Return the units that are scored. References and hypotheses both pass through it."""
        return create_tokenizer(self)(text)

    def split_words(self, text: str) -> tuple[str, ...]:
        """Return the words that a recognizer is trained on: those of `basic`, unless the normalizer is `none`."""
        if self.normalizer == "none":
            return _split_verbatim(text)
        return tokenize_transcript(text, language=self.language)

    def detect_language(self, texts: Iterable[str]) -> TextNormalizer:
        """Return these settings, with Turkish case rules if they name no language and raw `texts` need those rules."""
        if self.normalizer != "basic" or self.language is not None:
            return self
        content = "\n".join(texts)
        is_turkish = not content.isascii() and transcript_checks.uses_dotless_i(content)
        return replace(self, language="tr") if is_turkish else self

    def check_references(self, texts: Iterable[str], *, origin: str) -> list[str]:
        """Return notices about raw `texts` that these settings may score wrongly. `origin` names their file.

        Raises InputError if the texts have no spaces between words and `unit` is None.
        """
        texts = list(texts)
        if self.normalizer != "english" and _PLAIN_TEXT.fullmatch("\n".join(texts)):
            return []
        notices = []
        if self.unit is None:
            notices += transcript_checks.check_word_spacing(texts, origin=origin)
        if self.normalizer != "none":
            notices += transcript_checks.find_lost_words(texts, origin=origin)
        if self.normalizer == "basic" and self.language is None:
            notices += transcript_checks.suggest_language(texts, origin=origin)
        if self.normalizer == "english":
            notices += transcript_checks.find_english_losses(texts, origin=origin)
        return notices

    def describe(self) -> str:
        """Return the settings as a phrase, such as 'words, basic normalizer, language tr'."""
        parts = ["characters" if self.unit == "character" else "words"]
        if self.normalizer == "english":
            parts.append(f"english normalizer (whisper-normalizer {version('whisper-normalizer')})")
        else:
            parts.append("basic normalizer" if self.normalizer == "basic" else "no normalizer")
        if self.language:
            parts.append(f"language {self.language}")
        if self.equivalents:
            groups = format_count(len(self.equivalents), "group")
            parts.append(f"{groups} of equivalent spellings (digest {digest_values(self.equivalents)[:6]})")
        return ", ".join(parts)


@cache
def create_tokenizer(settings: TextNormalizer) -> Tokenizer:
    """Return `settings.tokenize` without its look-up of the settings, for loops over many transcripts."""
    if settings.normalizer == "basic":
        split_words = _create_basic_tokenizer(_parse_language(settings.language), fold=True)
    elif settings.normalizer == "english":
        split_words = _create_english_tokenizer()
    else:
        split_words = _split_verbatim
    if settings.unit != "character" and not settings.equivalents:
        return split_words

    word_groups = [[split_words(spelling) for spelling in group] for group in settings.equivalents]
    word_table = SpellingTable(word_groups)
    if settings.unit != "character":
        return lambda text: word_table.replace_spellings(split_words(text))

    # A spelling in an unspaced script has no word boundaries, so it is matched as a sequence of characters.
    character_table = SpellingTable(
        [tuple("".join(words)) for words in group]
        for group in word_groups
        if all(transcript_checks.has_unspaced_script("".join(words)) for words in group)
    )

    def split_characters(text: str) -> Tokens:
        words = word_table.replace_spellings(split_words(text))
        return character_table.replace_spellings(tuple("".join(words)))

    return split_characters


def _parse_language(language: str | None) -> str | None:
    """Return the lower-case primary subtag of a language tag."""
    if language is None:
        return None
    if not (match := _LANGUAGE_TAG.fullmatch(language)):
        raise ValueError(f"language must be an ISO 639 code such as 'en', 'tr' or 'pt-BR', got {language!r}")
    return match[1].lower()


def _split_verbatim(text: str) -> Tokens:
    # The two Unicode forms of an accented letter are the same text, even verbatim.
    return tuple(unicodedata.normalize("NFC", text).split())


@cache
def _create_basic_tokenizer(language: str | None, *, fold: bool) -> Tokenizer:
    @lru_cache(_CACHE_SIZE)
    def normalize_token(token: str) -> Tokens:
        words = basic_normalizer.extract_words(token, language=language)
        return tuple(basic_normalizer.fold_word(word, language=language) for word in words) if fold else words

    def split_words(text: str) -> Tokens:
        if _PLAIN_TEXT.fullmatch(text):
            return tuple(map(sys.intern, text.split()))
        # Only a tag can span several tokens. Everything else is normalized once for each distinct token.
        if "<" in text or "[" in text:
            text = basic_normalizer.TAG.sub(" ", text)
        return tuple(chain.from_iterable(map(normalize_token, text.split())))

    return split_words


def _create_english_tokenizer() -> Tokenizer:
    normalize_english = EnglishTextNormalizer()

    @lru_cache(_CACHE_SIZE)
    def split_words(text: str) -> Tokens:
        text = basic_normalizer.TAG.sub(" ", basic_normalizer.unify_characters(text))
        try:
            return tuple(normalize_english(text).split())
        except AssertionError, ValueError:  # The library fails on a number of thousands of digits.
            raise InputError(f"The english normalizer cannot process '{text[:40]}...'. Use the basic one.") from None

    return split_words
