"""A corpus's lexicon and language model, restricted to the words that can be recognized."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from noisetrack._common.formatting import format_count
from noisetrack.data.arpa import read_arpa
from noisetrack.data.manifest_entry import DEFAULT_NORMALIZER
from noisetrack.data.ngrams import Ngrams
from noisetrack.data.pronunciations import Pronunciations, read_pronunciations
from noisetrack.errors import InputError
from noisetrack.text.normalizers import TextNormalizer

MAX_VOCABULARY = 5000


@dataclass(frozen=True)
class Language:
    pronunciations: Pronunciations | None = None
    ngrams: Ngrams | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Language:
        fields = json.loads(text)
        return cls(fields["pronunciations"], fields["ngrams"] and Ngrams(**fields["ngrams"]))


def read_language(
    lexicon: Path | None,
    language_model: Path | None,
    word_origins: Mapping[str, str],
    problems: list[str],
    *,
    notices: list[str] | None = None,
    normalizer: TextNormalizer = DEFAULT_NORMALIZER,
) -> Language:
    """Read both files. A word of the language model that is not in training is kept if its phones are.

    Args:
        word_origins: The file and line of each training word's first use.
        problems: Receives what the user must correct.
        notices: Receives what the language model states and the search does not honour.
    """
    notices = [] if notices is None else notices
    pronunciations: Pronunciations = {}
    if lexicon:
        pronunciations = read_pronunciations(lexicon, problems, normalizer=normalizer)
        for word, origin in word_origins.items():
            if word not in pronunciations:
                problems.append(f"{origin}: '{word}' is not in {lexicon}. Add it.")
    vocabulary = set(word_origins)
    ngrams = None
    try:
        ngrams = read_arpa(language_model, notices=notices, normalizer=normalizer) if language_model else None
    except InputError as error:
        problems.append(str(error))
    if language_model and ngrams:
        if missing_words := sorted(vocabulary - ngrams.unigrams.keys()):
            message = (
                f"{language_model.name} lacks {len(missing_words)} of the {len(vocabulary)} words of the training "
                f"speech, such as '{missing_words[0]}'."
            )
            if len(missing_words) > len(vocabulary) / 2:
                problems.append(f"{message} Give a model of this corpus's language, spelled as its transcripts are.")
            else:
                notices.append(f"{message} They are never recognized.")
        vocabulary |= _select_pronounceable_words(ngrams, pronunciations, vocabulary)
        if len(vocabulary) > MAX_VOCABULARY:
            raise InputError(
                f"{language_model} makes {len(vocabulary)} words; the limit is {MAX_VOCABULARY}. Prune the lexicon."
            )
        ngrams = ngrams.restrict_vocabulary(vocabulary)
        if low_bigrams := ngrams.find_low_bigrams():
            notices.append(
                f"{language_model.name} has {format_count(len(low_bigrams), 'bigram')} with a lower probability than "
                f"backing off gives, such as '{' '.join(low_bigrams[0])}'. The search takes the higher of the two, "
                "so such a bigram does not penalize or forbid its word pair."
            )
    used_pronunciations = {word: pronunciations[word] for word in sorted(vocabulary) if word in pronunciations}
    return Language(used_pronunciations if lexicon else None, ngrams)


def _select_pronounceable_words(ngrams: Ngrams, pronunciations: Pronunciations, training_words: set[str]) -> set[str]:
    """Return the language model's words whose phones all occur in the training words."""
    trained_phones = {phone for word in training_words for phones in pronunciations.get(word, ()) for phone in phones}
    return {
        word
        for word in ngrams.words
        if word in pronunciations and all(map(trained_phones.issuperset, pronunciations[word]))
    }
