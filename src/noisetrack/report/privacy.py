"""What keeps report.html safe to send: no transcript, utterance id, speaker name or name of a data file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

OMITTED = "(omitted)"
_PUBLIC_NOTICE = re.compile(
    r"The test set has \d+ |Of the \d+ test words, \d+ |No installed font |\d+ of the \d+ recordings are held out"
    r"|Some transcripts loop, |Words were recognized in recordings with no speech: "
)
"""The notices that quote no data. Any other may, so a new one is private until it is listed here."""
_FILE_NAME = re.compile(r"(?<![^\s=])(?:[.~]*/\S|[^\s:]*\.(?!(?:py|en)\b)[A-Za-z]\w{1,4}(?![\w.]*:)\b)")
"""A path, or a name with a suffix other than that of a user's code or of a model such as whisper-tiny.en."""
_PRIVATE_KEY = re.compile(r"(?i)^(?:command|transcripts)$|key|token|secret|passw|auth|credential")
_MAX_NAME_WORDS = 6


def split_notices(notices: Sequence[str]) -> tuple[list[str], int]:
    """Return the notices that report.html may show, and the number of the others."""
    public_notices = [notice for notice in notices if _PUBLIC_NOTICE.match(notice)]
    return public_notices, len(notices) - len(public_notices)


class Redactor:
    """Omits the parts of a study's settings that may name a person, a recording or what was said."""

    def __init__(self, private_names: Iterable[str] = (), *, public_names: Iterable[str] = ()) -> None:
        """`private_names` are speakers and utterance ids. `public_names`, of methods and noises, are always shown."""
        self._private_names = {_split_words(name) for name in private_names}
        self._public_names = set(public_names)

    def redact_sentence(self, text: str) -> str:
        """Return `text`, unless it has a file's name or a private name."""
        words = _split_words(text)
        phrases = (
            words[start : start + length] for start in range(len(words)) for length in range(1, _MAX_NAME_WORDS + 1)
        )
        # A speaker called '1' or 'a' is not identified by a sentence with that word.
        has_private_name = any(phrase in self._private_names for phrase in phrases if _is_distinctive(phrase))
        return OMITTED if has_private_name or _FILE_NAME.search(text) else text

    def redact_settings(self, value: Any) -> Any:
        """Return nested `value` with only numbers, names, keywords and summaries. Free text could be a transcript."""
        if isinstance(value, Mapping):
            return {self.redact_settings(key): self._redact_item(key, item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.redact_settings(item) for item in value]
        if isinstance(value, PurePath):
            return OMITTED
        if not isinstance(value, str) or value in self._public_names:
            return value
        is_private = len(value.split()) > 1 or value.count("/") > 1 or _split_words(value) in self._private_names
        return OMITTED if is_private else self.redact_sentence(value)

    def _redact_item(self, key: str, value: Any) -> Any:
        if key == "unseen_speakers":
            return [OMITTED] * len(value)
        is_private_key = key not in self._public_names and _PRIVATE_KEY.search(str(key))
        if is_private_key and isinstance(value, str | list | tuple | Mapping):
            return OMITTED
        is_sentence = key in ("summary", "source") and isinstance(value, str)
        return self.redact_sentence(value) if is_sentence else self.redact_settings(value)


def _split_words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.casefold()))


def _is_distinctive(phrase: Sequence[str]) -> bool:
    text = "".join(phrase)
    return not text.isdecimal() and (len(text) > 2 or not text.isascii())
