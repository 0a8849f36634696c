"""Words as sequences of units, and units as sequences of output densities."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

SILENCE_STATES = 3
SILENCE = tuple(range(SILENCE_STATES))
"""The densities of the silence unit."""
_MAX_HOMOPHONES = 8

type Tying = dict[str, list[int]]
"""The density of each state, by unit or by context. A context is the string "left unit right"."""


@dataclass(frozen=True)
class Lexicon:
    """The pronunciations of a vocabulary, and the densities that their states use."""

    pronunciations: dict[str, list[list[str]]]
    """Each word's variants, each a sequence of units."""
    states_per_unit: int
    tying: Tying | None = None
    """The densities of each context. With None, the units are context-independent."""

    @classmethod
    def from_transcripts(cls, transcripts: Iterable[Sequence[str]], states_per_word: int) -> Lexicon:
        """Return a lexicon in which each word of `transcripts` is one unit."""
        vocabulary = sorted({word for words in transcripts for word in words})
        return cls({word: [[word]] for word in vocabulary}, states_per_word)

    @cached_property
    def words(self) -> list[str]:
        return list(self.pronunciations)

    @cached_property
    def word_indices(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    def reverse_pronunciations(self) -> Lexicon:
        """Return a context-independent lexicon with each variant's units in reverse order."""
        pronunciations = {word: [units[::-1] for units in variants] for word, variants in self.pronunciations.items()}
        return Lexicon(pronunciations, self.states_per_unit)

    def allocate_densities(self, names: Iterable[str]) -> Tying:
        """Assign `states_per_unit` new densities to each distinct name, in sorted order after those of silence."""
        size = self.states_per_unit
        return {
            name: [SILENCE_STATES + index * size + state for state in range(size)]
            for index, name in enumerate(sorted(set(names)))
        }

    @cached_property
    def _word_contexts(self) -> dict[str, list[list[str]]]:
        """Each word's variants as sequences of contexts.

        A word boundary is written as one tab for each earlier homophone, so that the trees can separate homophones.
        """
        word_contexts = defaultdict(list)
        homophone_counts = Counter[tuple[str, ...]]()
        for word, variants in self.pronunciations.items():
            for units in variants:
                boundary = "\t" * min(homophone_counts[tuple(units)], _MAX_HOMOPHONES)
                homophone_counts[tuple(units)] += 1
                triples = zip([boundary, *units], units, [*units[1:], boundary], strict=False)
                word_contexts[word].append([" ".join(triple) for triple in triples])
        return dict(word_contexts)

    @cached_property
    def contexts(self) -> Tying:
        """The densities of each context that occurs in a word."""
        if self.tying:
            return self.tying
        contexts = {context for variants in self._word_contexts.values() for variant in variants for context in variant}
        unit_densities = self.allocate_densities(context.split(" ")[1] for context in contexts)
        return {context: unit_densities[context.split(" ")[1]] for context in sorted(contexts)}

    @cached_property
    def density_count(self) -> int:
        """The number of densities, including those of silence."""
        return 1 + max(map(max, self.contexts.values()))

    def get_densities(self, word: str) -> list[list[int]]:
        """Return the density of each state, for each variant of `word`."""
        return [
            [density for context in variant for density in self.contexts[context]]
            for variant in self._word_contexts[word]
        ]
