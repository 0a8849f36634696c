"""Detection of transcripts that a normalizer's settings would score wrongly."""

from collections.abc import Sequence

import regex

from noisetrack._common.formatting import format_count, format_list
from noisetrack.errors import InputError
from noisetrack.text import basic_normalizer

_UNSPACED_RUN = regex.compile(
    r"(?P<cjk>[\p{Han}\p{Hiragana}\p{Katakana}\u30fc]+)|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]+"
)
_MAX_CJK_WORD_LENGTH = 2.5
_MAX_ABUGIDA_WORD_LENGTH = 7
"""Mean characters per word. Text with longer runs has not been segmented into words."""
_MIN_UNSPACED_FRACTION = 0.2
"""Of all characters. Below it, the text is in a spaced script and only quotes an unspaced one."""
_MIN_MIXED_CASE_FRACTION = 0.1
_MIN_DOTLESS_I_FRACTION = 0.01
"""Of all characters."""
_SYMBOL_AS_LETTER = regex.compile(r"[A-Za-z][<>*|{}~^$]+[A-Za-z]|^[<>*|$][A-Za-z]+$|^[A-Za-z]+[<>]$")
_MIXED_CASE = regex.compile(r"[a-z][A-Z]")
_NON_SPEECH_TAG = regex.compile(
    r"(?i)^\W*(s|sil|sp|spn|nsn|unk|eps|oov|blank|pad|pause|um|uh)\W*$|^\+\+"
    r"|nois|silen|laugh|breath|cough|music|applause|inaudible|unintelligible|speech"
)
_DIGIT_STRING = regex.compile(r"(?i)\b(?:(?:zero|oh|one|two|three|four|five|six|seven|eight|nine)\b ?){3,}")
_PARENTHESIZED_TEXT = regex.compile(r"\([^()]+\)")


def has_unspaced_script(text: str) -> bool:
    return _UNSPACED_RUN.search(text) is not None


def check_word_spacing(texts: Sequence[str], *, origin: str) -> list[str]:
    """Raise InputError if `texts` are written without spaces between words. Return a notice if they may be."""
    affected_texts = [text for text in texts if not text.isascii() and has_unspaced_script(text)]
    if not affected_texts:
        return []
    runs = list(_UNSPACED_RUN.finditer("\n".join(affected_texts)))
    min_word_count = sum(
        len(run[0]) / (_MAX_CJK_WORD_LENGTH if run["cjk"] else _MAX_ABUGIDA_WORD_LENGTH) for run in runs
    )
    word_count = sum(len(text.split()) for text in affected_texts)
    is_segmented = word_count >= max(min_word_count, 1.5 * len(affected_texts))
    unspaced_fraction = sum(len(run[0]) for run in runs) / sum(map(len, texts))
    remedy = "Choose --unit character or --unit word (in a study: scoring: {unit: character})."
    example = runs[0][0][:20]
    if unspaced_fraction >= _MIN_UNSPACED_FRACTION and not is_segmented:
        raise InputError(f"{origin} is written without spaces between words, as in '{example}'. {remedy}")
    return [f"{origin} uses a script that has no word spacing, as in '{example}'; words are split at spaces. {remedy}"]


def find_lost_words(texts: Sequence[str], *, origin: str) -> list[str]:
    """Return notices of words that are dropped as tags, or whose case and symbols seem to be letters."""
    notices = []
    remedy = "Use --normalizer none (in a study: scoring: {normalizer: none})"
    tags = [tag for text in texts if "<" in text or "[" in text for tag in basic_normalizer.TAG.findall(text)]
    if unknown_tags := [tag[:40] for tag in dict.fromkeys(tags) if not _NON_SPEECH_TAG.search(tag)]:
        notices.append(
            f"{origin}: text in brackets is dropped as a non-speech tag, so any words in it are lost: "
            f"{format_list(unknown_tags)}. {remedy} to score it."
        )
    content = "\n".join(texts)
    vocabulary = set((basic_normalizer.TAG.sub(" ", content) if tags else content).split())
    suspect_words = [word for word in vocabulary if not word.isalnum() and _SYMBOL_AS_LETTER.search(word)]
    mixed_case_words = [word for word in vocabulary if not word.islower() and _MIXED_CASE.search(word)]
    if len(mixed_case_words) > max(2, _MIN_MIXED_CASE_FRACTION * len(vocabulary)):
        suspect_words += mixed_case_words
    if suspect_words:
        notices.append(
            f"{origin}: case or symbols seem to be letters in {format_count(len(set(suspect_words)), 'word')} "
            f"({format_list(sorted(suspect_words))}). Normalization removes them, so words or their differences "
            f"may be lost. {remedy} for a transliteration such as Buckwalter's."
        )
    return notices


def uses_dotless_i(content: str) -> bool:
    """Return whether `content` is in a language like Turkish, and does not merely quote a name from one."""
    letter_count = content.count("\u0130") + content.count("\u0131")
    is_frequent = letter_count > _MIN_DOTLESS_I_FRACTION * len(content)
    return is_frequent and letter_count > 10 * len(regex.findall(r"\bI\b", content))  # The English pronoun.


def suggest_language(texts: Sequence[str], *, origin: str) -> list[str]:
    """Return notices of characters whose normalization depends on a language that was not given."""
    content = "\n".join(texts)
    if content.isascii():
        return []
    features = [
        (r"[\u0130\u0131]", "the Turkish dotted or dotless i, whose case depends on the language", "tr"),
        (basic_normalizer.HEBREW_VOWEL_MARKS, "Hebrew vowel marks, which are scored as letters", "he"),
        (basic_normalizer.ARABIC_VOWEL_MARKS, "Arabic vowel marks, which are scored as letters", "ar"),
    ]
    return [
        f"{origin} has {description}. Give --language {code} (in a study: scoring: {{language: {code}}})."
        for pattern, description, code in features
        if regex.search(pattern, content)
    ]


def find_english_losses(texts: Sequence[str], *, origin: str) -> list[str]:
    """Return notices of words that the `english` normalizer deletes or merges."""
    content = "\n".join(texts)
    losses = [
        (_PARENTHESIZED_TEXT, "deletes text in parentheses, so its words are lost"),
        (_DIGIT_STRING, "scores a string of digits as one word"),
    ]
    return [
        f"{origin}: the english normalizer {loss}, as in '{match[0].strip()[:40]}'. The basic normalizer does not."
        for pattern, loss in losses
        if (match := pattern.search(content))
    ]
