"""The `basic` normalizer: it removes case, punctuation and non-speech tags, and keeps what distinguishes two words."""

import unicodedata

import regex

DOTLESS_I_LANGUAGES = frozenset({"tr", "tur", "az", "aze", "crh", "gag"})
"""Languages in which the lower case of I is the dotless i."""
HEBREW_LANGUAGES = frozenset({"he", "heb", "iw"})
ARABIC_SCRIPT_LANGUAGES = frozenset({"ar", "ara", "arb", "ary", "arz", "fa", "fas", "per", "ps", "pus", "ur", "urd"})
HEBREW_VOWEL_MARKS = r"[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]"
ARABIC_VOWEL_MARKS = r"[\u064b-\u0652\u0670\u06d6-\u06dc\u06df-\u06e4]"

TAG = regex.compile(
    r"""
      \[ [^\[\]]* \]
    | < [^<>\s]* >
    # Transliterations use < and > as letters, so a tag of several words must stand apart and have a single case.
    | (?<!\w) < (?: [a-z][a-z_\ -]*[a-z] | [A-Z][A-Z_\ -]*[A-Z] ) > (?!\w)
    | \+\+ \w+ \+\+
    | (?i: !sil\b )
    """,
    regex.VERBOSE,
)
"""A marker of silence or noise, such as <s>, [door slam] or ++breath++."""

_CHARACTER_VARIANTS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201b\u02bc\u02b9\u2032\u00b4\u0060\u05f3\uff40", "'")
    | dict.fromkeys("\u2010\u2011\u2212\u05be\u058a", "-")
    | {"\N{HEBREW PUNCTUATION GERSHAYIM}": '"', "\N{ZERO WIDTH SPACE}": " "}
    # Arabic's elongation and Armenian's intonation marks are written inside a word.
    | dict.fromkeys("\u0640\u055b\u055c\u055e", "")
    | {"\N{TRADE MARK SIGN}": " ", "\N{SERVICE MARK}": " "}
)
_RULES_BEFORE_NFKC = [
    (regex.compile(r"(?![\u200c\u200d])\p{Default_Ignorable_Code_Point}"), ""),
    # NFKC alone would turn ten squared into 102, and one and a half into 11/2.
    (regex.compile(r"(?<=\d)(?=[\u00b2\u00b3\u00b9\u2070\u2074-\u207b])"), "^"),
    (regex.compile(r"(?<=\d)(?=[\u00bc-\u00be\u2150-\u215e])"), " "),
    # An en dash is a minus sign before a number, and a hyphen within a range.
    (regex.compile(r"(?<![\p{L}\p{M}])[\u2012\u2013](?=\p{Sc}?\d)"), "-"),
    (regex.compile(r"(?<=\p{L})\N{MODIFIER LETTER TURNED COMMA}(?=\p{L})"), "'"),
]
_REPAIRS_AFTER_NFKC = {
    "\N{FRACTION SLASH}": "/",
    "\N{MINUS SIGN}": "-",
    # NFKC splits the Thai and Lao vowel AM, which is one character.
    "\u0e4d\u0e32": "\u0e33",
    "\u0ecd\u0eb2": "\u0eb3",
}
_DECORATION = regex.compile(r"-{2,}|[<>]{2,}|={2,}|-?(?<=[-=])>|#{2,}|(?<!\w)#(?!\w)|(?<!\w)=(?=\p{L})")
_WORD = regex.compile(
    r"""(?:
        [\p{L}\p{M}\p{N}\u200c\u200d'-]
      | [\p{Sc}%\u2030\u2031\u066a°&\#@§+=<>±\u00d7÷√∞≈≠≤≥]  # Symbols that are spoken.
      | (?<=\d) [.,:/*^\u066b\u066c] (?=-?\d)
      | (?<![\w.]) \. (?=\d)
      | (?<=l) · (?=l)  # Catalan.
      | (?<=\p{Hebrew}) " (?=\p{Hebrew})  # Hebrew acronyms.
    )+""",
    regex.VERBOSE,
)
_NEGATIVE_NUMBER = regex.compile(r"'*-\p{Sc}?\.?\d")
_EDGE_CHARACTERS = "'-\u200c\u200d"
_NON_ASCII_DIGIT = regex.compile(r"(?![0-9])\d")
_SCORING_VARIANTS = str.maketrans({"\u200c": "", "\u200d": "", "\u066a": "%", "\u066b": ".", "\u066c": ","})
_OPTIONAL_MARKS = (
    dict.fromkeys(HEBREW_LANGUAGES, HEBREW_VOWEL_MARKS)
    | dict.fromkeys(ARABIC_SCRIPT_LANGUAGES, ARABIC_VOWEL_MARKS)
    | dict.fromkeys(("ru", "rus", "uk", "ukr", "be", "bel", "bg", "bul"), r"\N{COMBINING ACUTE ACCENT}")
)
_LETTER_VARIANTS = (
    # Arabic keyboards give other code points for yeh and kaf, and older Romanian ones a cedilla for the comma below.
    dict.fromkeys(("fa", "fas", "per", "ur", "urd"), str.maketrans("\u064a\u0643", "\u06cc\u06a9"))
    | dict.fromkeys(("ro", "ron", "rum"), str.maketrans("\u015f\u0163", "\u0219\u021b"))
)


def unify_characters(text: str) -> str:
    """Return `text` in NFKC, with one form of apostrophe and hyphen, and without invisible characters."""
    text = text.translate(_CHARACTER_VARIANTS)
    if text.isascii():
        return text
    for pattern, replacement in _RULES_BEFORE_NFKC:
        text = pattern.sub(replacement, text)
    text = unicodedata.normalize("NFKC", text)
    for decomposed, replacement in _REPAIRS_AFTER_NFKC.items():
        text = text.replace(decomposed, replacement)
    return text


def extract_words(text: str, *, language: str | None) -> tuple[str, ...]:
    """Return the lower-case words of `text`. `language` is a lower-case primary subtag, such as 'tr'."""
    text = TAG.sub(" ", unify_characters(text))
    if language in DOTLESS_I_LANGUAGES:
        text = text.replace("I", "\N{LATIN SMALL LETTER DOTLESS I}")
    text = text.lower().replace("i\N{COMBINING DOT ABOVE}", "i")
    if language in _OPTIONAL_MARKS:
        text = regex.sub(_OPTIONAL_MARKS[language], "", text)
    text = _DECORATION.sub(" ", unicodedata.normalize("NFC", text))
    return tuple(filter(None, map(_strip_word, _WORD.findall(text))))


def fold_word(word: str, *, language: str | None) -> str:
    """Return the form in which a word of `extract_words` is compared: case-folded, and with ASCII digits."""
    if word.isascii():
        return word
    word = word.casefold().translate(_SCORING_VARIANTS)
    if language in _LETTER_VARIANTS:
        word = word.translate(_LETTER_VARIANTS[language])
    word = _NON_ASCII_DIGIT.sub(lambda match: str(unicodedata.decimal(match[0], match[0])), word)
    return unicodedata.normalize("NFC", word)


def _strip_word(word: str) -> str:
    sign = "-" if _NEGATIVE_NUMBER.match(word) else ""
    return sign + word.strip(_EDGE_CHARACTERS)
