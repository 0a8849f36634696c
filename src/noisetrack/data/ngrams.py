"""Back-off bigram models."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

START = "<s>"
END = "</s>"
_DISCOUNT = 0.7
_ROUNDING_TOLERANCE = 0.01
"""In natural logs: what the few decimals of an ARPA file can explain."""


@dataclass(frozen=True)
class Ngrams:
    """Natural log probabilities. With no bigrams and no back-offs, it is a unigram model."""

    unigrams: dict[str, float]
    """Of each word, and of END."""
    backoffs: dict[str, float] = field(default_factory=dict)
    bigrams: dict[str, dict[str, float]] = field(default_factory=dict)
    """By history (the previous word, or START), then by word."""

    @classmethod
    def create_uniform(cls, words: Collection[str]) -> Ngrams:
        """Return a model of equally likely words, in which END has no cost."""
        return cls(dict.fromkeys(words, -math.log(len(words))) | {END: 0.0})

    @classmethod
    def estimate(cls, transcripts: Iterable[Sequence[str]], order: int) -> Ngrams:
        """Estimate a model of `order` 1 or 2, by interpolated absolute discounting (Ney, Essen and Kneser 1994)."""
        pair_counts = Counter(pair for words in transcripts for pair in pairwise([START, *words, END]))
        word_counts = Counter[str]()
        successor_counts = defaultdict[str, Counter[str]](Counter)
        for (history, word), count in sorted(pair_counts.items()):
            word_counts[word] += count
            successor_counts[history][word] = count
        total_count = word_counts.total()
        model = cls({word: math.log(count / total_count) for word, count in word_counts.items()})
        if order == 1:
            return model
        for history, counts in successor_counts.items():
            history_count = counts.total()
            backoff_mass = _DISCOUNT * len(counts) / history_count
            model.backoffs[history] = math.log(backoff_mass)
            model.bigrams[history] = {
                word: math.log((count - _DISCOUNT) / history_count + backoff_mass * word_counts[word] / total_count)
                for word, count in counts.items()
            }
        return model

    @property
    def words(self) -> list[str]:
        return [word for word in self.unigrams if word != END]

    @property
    def is_flat(self) -> bool:
        """Whether all words cost the same, so that scaling the model would only be another word penalty."""
        costs = {self.unigrams[word] for word in self.words}
        return len(costs) == 1 and all(set(successors) <= {END} for successors in self.bigrams.values())

    def restrict_vocabulary(self, words: Collection[str]) -> Ngrams:
        """Return the model restricted to `words`, without renormalizing it."""
        vocabulary = {*words, START, END}

        def filter_table(table: dict[str, float]) -> dict[str, float]:
            return {word: value for word, value in table.items() if word in vocabulary}

        bigrams = {history: filter_table(table) for history, table in self.bigrams.items() if history in vocabulary}
        nonempty_bigrams = {history: table for history, table in bigrams.items() if table}
        return Ngrams(filter_table(self.unigrams), filter_table(self.backoffs), nonempty_bigrams)

    def compute_log_probability(self, words: Sequence[str]) -> float:
        """Return the natural log probability of a whole sentence."""
        return sum(
            self.bigrams.get(history, {}).get(word, self._compute_backoff_score(history, word))
            for history, word in pairwise([START, *words, END])
        )

    def find_low_bigrams(self) -> list[tuple[str, str]]:
        """Return the word pairs whose explicit probability is lower than backing off would give."""
        return [
            (history, word)
            for history, successors in self.bigrams.items()
            for word, score in successors.items()
            if score < self._compute_backoff_score(history, word) - _ROUNDING_TOLERANCE
        ]

    def _compute_backoff_score(self, history: str, word: str) -> float:
        return self.backoffs.get(history, 0.0) + self.unigrams[word]
