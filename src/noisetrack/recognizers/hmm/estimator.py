"""hmmlearn's GMMHMM interface, implemented on a sparse network whose states are tied to output densities."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from hmmlearn.base import ConvergenceMonitor
from hmmlearn.hmm import GMMHMM
from sklearn.utils.validation import check_array, check_is_fitted

from noisetrack._common.arrays import Array, Frames
from noisetrack.data.ngrams import Ngrams
from noisetrack.recognizers.hmm import baum_welch
from noisetrack.recognizers.hmm.gaussians import Gaussians
from noisetrack.recognizers.hmm.graphs import TranscriptGraph, build_transcript_graph, build_word_loop
from noisetrack.recognizers.hmm.lexicon import Lexicon
from noisetrack.recognizers.hmm.search.beam import find_pruned_path
from noisetrack.recognizers.hmm.search.forward_backward import Posteriors, compute_posteriors
from noisetrack.recognizers.hmm.search.network import compute_start_probabilities, compute_transition_matrix
from noisetrack.recognizers.hmm.search.viterbi import BestPath, DecoderWeights, find_best_path


class _TrainingSet(NamedTuple):
    utterances: Iterable[Frames]
    transcripts: Sequence[Sequence[str]]
    alignments: Sequence[Array]


class TiedStateHmm(GMMHMM):
    """A hidden Markov model of all word sequences, in which several states may use one output density.

    `n_components`, `weights_`, `means_` and `covars_` describe the densities. `startprob_`, `transmat_` and the
    results of `decode`, `predict`, `predict_proba`, `score_samples` and `sample` describe the states of `network`,
    and `network.densities` maps states to densities. The fitted attributes are read-only.

    With `must_end = False` and the default `decoder_weights`, scores, posteriors and paths equal those of a stock
    GMMHMM. float32 features are faster than float64.
    """

    def __init__(
        self, lexicon: Lexicon, *, variance_floor: float = 0.01, n_iter: int = 4, ngrams: Ngrams | None = None
    ) -> None:
        """`variance_floor` is a fraction of the data's variance. Without `ngrams`, words are equally likely."""
        super().__init__(n_components=lexicon.density_count, n_iter=n_iter, tol=-np.inf, init_params="")
        self._lexicon = lexicon
        self.variance_floor = variance_floor
        self.ngrams = ngrams
        self.decoder_weights = DecoderWeights()
        self.must_end = True
        """Whether a path must end at the end of a word or of silence, if the utterance is long enough."""
        self.beam: float | None = None
        """The pruning beam of the Viterbi search, in nats. With None, the search is exact."""
        self.projection: Array | None = None
        """The matrix that `project_features` must apply to the features before the model scores them."""
        self._min_variances: Array | None = None
        self._training_set: _TrainingSet | None = None
        self._graph_cache: dict[tuple[str, ...], TranscriptGraph] = {}

    @property
    def lexicon(self) -> Lexicon:
        return self._lexicon

    @lexicon.setter
    def lexicon(self, lexicon: Lexicon) -> None:
        raise NotImplementedError("lexicon determines the densities and cannot be changed: create a new model")

    @property
    def ngrams(self) -> Ngrams:
        """The language model. Assigning one, or None for a uniform one, rebuilds `network`."""
        return self._ngrams

    @ngrams.setter
    def ngrams(self, ngrams: Ngrams | None) -> None:
        self._ngrams = ngrams or Ngrams.create_uniform(self.lexicon.words)
        self.network = build_word_loop(self.lexicon, self._ngrams)
        # Computed here because hmmlearn reads `startprob_` on each call, to check that the model is fitted.
        self._start_probabilities = compute_start_probabilities(self.network)

    def _set_gaussians(self, gaussians: Gaussians) -> None:
        self.gaussians_ = gaussians
        _, self.n_mix, self.n_features = gaussians.means.shape

    @property
    def weights_(self) -> Array:
        """(densities, components) mixture weights."""
        return self.gaussians_.weights

    @property
    def means_(self) -> Array:
        """(densities, components, features) means."""
        return self.gaussians_.means

    @property
    def covars_(self) -> Array:
        """(densities, components, features) variances."""
        return self.gaussians_.variances

    @property
    def startprob_(self) -> Array:
        """(states,) probabilities of the first frame's state."""
        if self._min_variances is None:
            raise AttributeError("startprob_ is not available before fit")
        return self._start_probabilities

    @property
    def transmat_(self) -> Array:
        """(states, states) transition probabilities, given that the utterance continues. Built on each access."""
        loop_probabilities = self.loop_probabilities_  # Raises AttributeError before `fit`, as hmmlearn expects.
        if self._training_set is not None:
            # Training uses each transcript's own network. hmmlearn's `fit` only checks that no row sums to zero,
            # so it receives each density's (self-loop, exit) probabilities instead of a quadratic-size matrix.
            return np.stack([loop_probabilities, 1 - loop_probabilities], axis=1)
        self._require_uniform_ngrams("transmat_")
        return compute_transition_matrix(self.network, loop_probabilities)

    def _require_uniform_ngrams(self, member_name: str) -> None:
        if self.ngrams != Ngrams.create_uniform(self.lexicon.words):
            raise NotImplementedError(
                f"{member_name} requires a uniform language model: n-gram scores do not form a stochastic matrix. "
                "Use to_stock(), which replaces the language model with a uniform one."
            )

    def to_stock(self) -> GMMHMM:
        """Return a stock GMMHMM of the loop of equally likely words, with no end constraint or word penalty."""
        network = build_word_loop(self.lexicon)
        stock = GMMHMM(
            len(network.densities), self.n_mix, covariance_type="diag", init_params="", random_state=self.random_state
        )
        stock.n_features = self.n_features
        stock.startprob_ = compute_start_probabilities(network)
        stock.transmat_ = compute_transition_matrix(network, self.loop_probabilities_)
        stock.weights_ = self.weights_[network.densities]
        stock.means_ = self.means_[network.densities]
        stock.covars_ = self.covars_[network.densities]
        return stock

    def sample(self, n_samples: int = 1, random_state: Any = None, currstate: int | None = None) -> tuple[Array, Array]:
        """Draw (n_samples, features) frames and their (n_samples,) states. The last word may be incomplete."""
        check_is_fitted(self, "startprob_")
        self._require_uniform_ngrams("sample")
        return self.to_stock().sample(n_samples, random_state, currstate)

    def search(self, emissions: Array, weights: DecoderWeights) -> BestPath:
        """Return the best path through `network` for (frames, densities) log-likelihoods from any source."""
        arguments = (self.network, self.loop_probabilities_, emissions, weights)
        if self.beam:
            return find_pruned_path(*arguments, beam=self.beam, must_end=self.must_end)
        return find_best_path(*arguments, must_end=self.must_end)

    def fit(
        self, X: Frames, lengths: Sequence[int] | None = None, *, transcripts: Sequence[Sequence[str]] | None = None
    ) -> Self:
        """Run `n_iter` passes of embedded Baum-Welch, from a flat start if the model is not yet fitted.

        `X` holds the concatenated (frames, features) of the utterances, and `lengths` their frame counts.
        """
        if transcripts is None:
            raise NotImplementedError("unsupervised training is not implemented: pass transcripts=")
        utterances = _split_utterances(check_array(X, dtype=[np.float64, np.float32]), lengths)
        if len(transcripts) != len(utterances):
            raise ValueError(f"expected {len(utterances)} transcripts, one per utterance, got {len(transcripts)}")
        return self.fit_utterances(utterances, transcripts)

    def fit_utterances(
        self, utterances: Iterable[Frames], transcripts: Sequence[Sequence[str]], *, alignments: Sequence[Array] = ()
    ) -> Self:
        """Like `fit`, for `utterances` that are iterated once per pass and need not fit in memory.

        A model that is not yet fitted starts from `alignments`, each frame's density, or else from uniform segments.
        """
        self._training_set = _TrainingSet(utterances, transcripts, alignments)
        self.monitor_ = _SilentMonitor(self.tol, self.n_iter, verbose=False)
        try:
            super().fit(next(iter(utterances)))
        finally:
            self._training_set = None
        self._check()
        return self

    def accumulate_statistics(
        self, utterances: Iterable[Frames], transcripts: Sequence[Sequence[str]]
    ) -> tuple[baum_welch.SufficientStatistics, float]:
        """Return the statistics and the log-likelihood of one E-step, without changing the parameters."""
        for words in map(tuple, transcripts):
            if words not in self._graph_cache:
                self._graph_cache[words] = build_transcript_graph(self.lexicon, words)
        graphs = [self._graph_cache[tuple(words)] for words in transcripts]
        return baum_welch.accumulate_posteriors(self.gaussians_, self.loop_probabilities_, utterances, graphs)

    def _compute_posteriors(self, features: Frames, *, per_state: bool) -> Posteriors:
        """Return the posteriors of the states, or of the densities, which take less memory."""
        network = self.network
        loop_probabilities = self.loop_probabilities_
        emissions = self._compute_log_likelihood(features)
        if per_state:
            loop_probabilities = loop_probabilities[network.densities]
            emissions = emissions.take(network.densities, axis=1)
            network = network._replace(densities=np.arange(len(network.densities), dtype=np.int32))
        arguments = (network, loop_probabilities, emissions, self.decoder_weights)
        posteriors = compute_posteriors(*arguments, must_end=self.must_end)
        if posteriors.log_likelihood == -np.inf:  # Too short to reach the end: drop the constraint, as `search` does.
            return compute_posteriors(*arguments, must_end=False)
        return posteriors

    # The remaining methods override hmmlearn's hooks.

    def _check(self) -> None:
        if self.implementation != "log":
            raise NotImplementedError(f"implementation must be 'log', got {self.implementation!r}")
        if not self.gaussians_.are_finite:
            raise ValueError("means_ and covars_ must be finite")

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        """Count the free parameters for `aic` and `bic`. Tied states count once, and the language model is fixed."""
        return {
            "s": 0,
            "t": self.n_components,
            "m": self.means_.size,
            "c": self.covars_.size,
            "w": self.n_components * (self.n_mix - 1),
        }

    def _compute_log_likelihood(self, X: Frames) -> Array:
        return self.gaussians_.log_likelihoods(np.asarray(X, np.result_type(X, np.float32)))

    def _decode_viterbi(self, X: Frames) -> BestPath:
        return self.search(self._compute_log_likelihood(X), self.decoder_weights)

    def _score_log(
        self, X: Frames, lengths: Sequence[int] | None = None, *, compute_posteriors: bool
    ) -> tuple[float, Array]:
        log_likelihood = 0.0
        occupancies = [np.empty((0, len(self.network.densities)))]
        for features in _split_utterances(X, lengths):
            posteriors = self._compute_posteriors(features, per_state=compute_posteriors)
            log_likelihood += posteriors.log_likelihood
            if compute_posteriors:
                occupancies.append(posteriors.occupancy)
        return log_likelihood, np.concatenate(occupancies)

    def _init(self, X: Frames, lengths: Sequence[int]) -> None:
        """Flat start: set each density to the global Gaussian, and re-estimate it from an alignment."""
        if self._min_variances is not None:
            return
        assert self._training_set is not None
        utterances, transcripts, alignments = self._training_set
        mean, variance = baum_welch.compute_global_moments(utterances)
        min_variances = self.variance_floor * variance + 1e-6
        shape = (self.n_components, 1, 1)
        gaussians = Gaussians(np.ones(shape[:2]), np.tile(mean, shape), np.tile(variance + min_variances, shape))
        uniform_alignments = (
            baum_welch.segment_uniformly(self.lexicon, features, words)
            for features, words in zip(utterances, transcripts, strict=True)
        )
        statistics = baum_welch.accumulate_alignments(gaussians, utterances, alignments or uniform_alignments)
        self._min_variances = min_variances
        self._set_gaussians(gaussians)
        self._do_mstep(statistics)

    def _do_estep(self, X: Frames, lengths: Sequence[int]) -> tuple[baum_welch.SufficientStatistics, float]:
        assert self._training_set is not None
        return self.accumulate_statistics(self._training_set.utterances, self._training_set.transcripts)

    def _do_mstep(self, stats: baum_welch.SufficientStatistics) -> None:
        assert self._min_variances is not None
        self._set_gaussians(baum_welch.reestimate_gaussians(self.gaussians_, stats.moments, self._min_variances))
        self.occupancy_ = stats.moments.counts.sum(axis=1)
        self.loop_probabilities_ = baum_welch.reestimate_loop_probabilities(stats.loop_counts, self.occupancy_)


class _SilentMonitor(ConvergenceMonitor):
    """Variance floors and float32 can lower the likelihood slightly, which hmmlearn would log as divergence."""

    def report(self, log_prob: float) -> None:
        self.history.append(log_prob)
        self.iter += 1


def _split_utterances(features: Frames, lengths: Sequence[int] | None) -> list[Frames]:
    if lengths is None:
        return [features]
    if sum(lengths) != len(features):
        raise ValueError(f"lengths must sum to the {len(features)} frames of X, got {sum(lengths)}")
    return np.split(features, np.cumsum(lengths)[:-1])
