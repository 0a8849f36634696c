"""Training from transcripts alone: a flat start, embedded re-estimation and mixture splitting."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from annotated_types import Interval

from noisetrack._common.arrays import Array, Frames
from noisetrack._common.constraints import Count, Fraction, Positive, TrainNoises, TrainSnrs
from noisetrack._common.progress import progress_logger
from noisetrack._common.stage import Stage
from noisetrack.data.language import Language
from noisetrack.data.ngrams import Ngrams
from noisetrack.errors import InputError
from noisetrack.recognizers.hmm.gaussians import split_components
from noisetrack.recognizers.hmm.lexicon import Lexicon
from noisetrack.recognizers.hmm.projection import fit_projection, project_features
from noisetrack.recognizers.hmm.search.beam import DEFAULT_BEAM
from noisetrack.stages import NoisyTrainable, Reiterable, StageContext, TrainingData, Words

# Reading a study imports this module, and must not import hmmlearn.
lazy from noisetrack.recognizers.hmm.model import GmmHmm

MISSING_LEXICON_MESSAGE = "recognizer.units: phones need a lexicon. Add 'lexicon: FILE' under 'corpus'."
_MAX_WHOLE_WORDS = 200
_MIN_MEDIAN_WORD_COUNT = 8
_FRAMES_PER_TIED_STATE = 450
_MAX_TIED_STATES = 2000
_MAX_EXACT_SEARCH_STATES = 8000
"""Up to this size of network, the exact search is as fast as a pruned one."""


@dataclass(frozen=True)
class Training(Stage, NoisyTrainable):
    """The `train` stage. docs/recognizer.md describes its settings."""

    units: Literal["words", "letters", "phones"] | None = None
    """`words`, `letters` or `phones`. By default phones with a lexicon, words if most are frequent, else letters."""
    states: Annotated[int, Interval(ge=2, le=40)] | None = None
    """States per unit. By default 3, or for words as many as their length allows, up to 20."""
    tied_states: Count | None = None
    """Densities after tying. By default one for every 4.5 s of speech, up to 2,000."""
    language_model: Literal["uniform", "unigram", "bigram"] | None = None
    """`uniform`, `unigram` or `bigram`. By default the corpus's own; else uniform for whole words, else a bigram."""
    beam: Positive | None = None
    """The pruning beam, in nats. By default, only a large network is pruned."""
    gaussians: Annotated[int, Interval(ge=1, le=64)] = 8
    """Gaussians for each state."""
    passes: Annotated[int, Interval(ge=1, le=50)] = 3
    """Passes of Baum-Welch at each mixture size."""
    variance_floor: Fraction = 0.35
    """The least variance, as a fraction of each feature's over the training data."""
    lda: bool = False
    """Whether neighbouring frames are joined and projected by LDA and MLLT."""
    processed: bool = False
    """Whether the training speech also passes `enhance`, `compensate` and `map`."""
    train_noises: TrainNoises = ()
    train_snrs: TrainSnrs = ("clean", 20.0, 15.0, 10.0, 5.0, 0.0)
    copies: Annotated[int, Interval(ge=1, le=20)] = 1
    """Times that the training speech is mixed anew."""

    kind: ClassVar[str] = "recognizer"
    follows: ClassVar[str] = "map"

    @property
    def trainables(self) -> tuple[Training]:
        return (self,)

    def fit_parameters(self, training_data: TrainingData) -> dict[str, Any]:
        model = self.fit(self.load_features(training_data), training_data.transcripts, training_data.language)
        return model.to_arrays()

    def load_parameters(self, context: StageContext) -> GmmHmm:
        return GmmHmm.from_arrays(context.parameters[self])

    def load_features(
        self, training_data: TrainingData, *, transform: Callable[[Frames], Frames] = np.asarray
    ) -> Iterable[Frames]:
        """Return the transformed features of all training utterances, for one noisy copy after another."""
        copy_count = self.copies if training_data.has_noise else 1
        copies = [training_data.mix_noisy(copy) for copy in range(copy_count)]
        return Reiterable(lambda: (transform(utterance.features) for copy in copies for utterance in copy))

    def build_vocabulary(
        self, transcripts: Sequence[Words], frame_count: int, language: Language
    ) -> tuple[Lexicon, Ngrams]:
        """Return the lexicon and the language model for `transcripts`, whose speech has `frame_count` frames."""
        word_counts = Counter(word for words in transcripts for word in words)
        units = self.units or _select_units(word_counts, language)
        if units == "words":
            states_per_word = self.states or int(np.clip(0.4 * frame_count / word_counts.total(), 3, 20))
            lexicon = Lexicon.from_transcripts(transcripts, states_per_word)
        elif units == "letters":
            spellings = {word: [[letter for letter in word if letter not in "'-"]] for word in sorted(word_counts)}
            lexicon = Lexicon(spellings, self.states or 3)
        elif language.pronunciations:
            # A word that only a fold's held-out speakers say must stay unknown, unless the language model has it.
            known_words = {*word_counts, *(language.ngrams.words if language.ngrams else ())}
            pronunciations = {word: phones for word, phones in language.pronunciations.items() if word in known_words}
            lexicon = Lexicon(pronunciations, self.states or 3)
        else:
            raise InputError(MISSING_LEXICON_MESSAGE)
        if language.ngrams and not self.language_model:
            return lexicon, language.ngrams.restrict_vocabulary(lexicon.words)
        language_model = self.language_model or ("uniform" if units == "words" else "bigram")
        if language_model == "uniform":
            return lexicon, Ngrams.create_uniform(lexicon.words)
        return lexicon, Ngrams.estimate(transcripts, 2 if language_model == "bigram" else 1)

    def fit(
        self,
        features: Iterable[Frames],
        transcripts: Sequence[Words],
        language: Language | None = None,
        *,
        reverse: bool = False,
    ) -> GmmHmm:
        """Tie the states, then double the mixtures up to `gaussians`, with `passes` of Baum-Welch at each size.

        `features` yields each utterance's (frames, features) and is iterated many times. It may hold several copies
        of the utterances; the model's size depends only on the first. `reverse` is for time-reversed features.
        """
        lengths = [len(utterance) for utterance in features]
        frame_count = sum(lengths[: len(transcripts)])
        copy_count = len(lengths) // len(transcripts)
        lexicon, ngrams = self.build_vocabulary(transcripts, frame_count, language or Language())
        transcripts = list(transcripts) * copy_count
        if reverse:
            lexicon = lexicon.reverse_pronunciations()
            transcripts = [words[::-1] for words in transcripts]

        model = self._fit_single_gaussians(lexicon, features, transcripts, frame_count)
        if self.lda:
            alignments = model.align_transcripts(features, transcripts)
            model, features = self.fit_projected_model(model.lexicon, features, transcripts, alignments)
        model = self.grow_mixtures(model, features, transcripts)

        model.ngrams = Ngrams(ngrams.unigrams) if reverse else ngrams
        needs_pruning = len(model.network.densities) > _MAX_EXACT_SEARCH_STATES
        model.beam = self.beam or (DEFAULT_BEAM if needs_pruning else None)
        return self.finalize_model(model, features, transcripts)

    def _fit_single_gaussians(
        self, lexicon: Lexicon, features: Iterable[Frames], transcripts: Sequence[Words], frame_count: int
    ) -> GmmHmm:
        """Train from a flat start, and tie context-dependent states if any word has several units."""
        has_contexts = any(len(units) > 1 for variants in lexicon.pronunciations.values() for units in variants)
        model = GmmHmm(lexicon, variance_floor=self.variance_floor, n_iter=(3 if has_contexts else 2) * self.passes)
        model.fit_utterances(features, transcripts)
        model.n_iter = self.passes
        if not has_contexts:
            return model
        leaf_count = self.tied_states or min(frame_count // _FRAMES_PER_TIED_STATE, _MAX_TIED_STATES)
        return model.tie_contexts(features, transcripts, leaf_count=leaf_count).fit_utterances(features, transcripts)

    def fit_projected_model(
        self, lexicon: Lexicon, features: Iterable[Frames], transcripts: Sequence[Words], alignments: Sequence[Array]
    ) -> tuple[GmmHmm, Iterable[Frames]]:
        """Fit a projection to `alignments`. Return single Gaussians of the projected features, and those features."""
        projection = fit_projection(features, alignments)
        projected_features = Reiterable(lambda: (project_features(utterance, projection) for utterance in features))
        projected_model = GmmHmm(lexicon, variance_floor=self.variance_floor, n_iter=1)
        projected_model.projection = projection
        projected_model.fit_utterances(projected_features, transcripts, alignments=alignments)
        projected_model.n_iter = self.passes
        return projected_model, projected_features

    def grow_mixtures(self, model: GmmHmm, features: Iterable[Frames], transcripts: Sequence[Words]) -> GmmHmm:
        """Double the mixtures up to `gaussians`, and re-estimate the model at each size."""
        while model.n_mix < self.gaussians:
            model = model.with_gaussians(split_components(model.gaussians_, min(2 * model.n_mix, self.gaussians)))
            progress_logger.info("%d of %d Gaussians per state", model.n_mix, self.gaussians)
            model.fit_utterances(features, transcripts)
        return model

    def finalize_model(self, model: GmmHmm, features: Iterable[Frames], transcripts: Sequence[Words]) -> GmmHmm:
        """Return the final model. A custom `train` stage overrides this hook."""
        return model


def _select_units(word_counts: Counter[str], language: Language) -> Literal["words", "letters", "phones"]:
    if language.pronunciations:
        return "phones"
    if len(word_counts) <= _MAX_WHOLE_WORDS and np.median(list(word_counts.values())) >= _MIN_MEDIAN_WORD_COUNT:
        return "words"
    return "letters"
