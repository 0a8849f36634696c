"""The recognizer's model: transcription, forced alignment, state tying and serialization."""

import copy
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from noisetrack._common.arrays import Array, Frames
from noisetrack.data.ngrams import Ngrams
from noisetrack.recognizers.hmm.baum_welch import SufficientStatistics
from noisetrack.recognizers.hmm.estimator import TiedStateHmm
from noisetrack.recognizers.hmm.gaussians import Gaussians, Moments
from noisetrack.recognizers.hmm.graphs import TranscriptGraph, build_transcript_graph
from noisetrack.recognizers.hmm.lexicon import Lexicon, Tying
from noisetrack.recognizers.hmm.search.beam import DEFAULT_BEAM
from noisetrack.recognizers.hmm.search.viterbi import BestPath, DecoderWeights, find_best_path
from noisetrack.recognizers.hmm.search.weight_grid import bisect_penalties, find_best_words
from noisetrack.recognizers.hmm.tying import tie_states

_MAX_LANE_DECISIONS = 150_000_000
"""Frames times states and arcs, for `find_best_words`. A decision takes 4 bytes."""
_MIN_LANE_WEIGHTS = 3
"""For fewer sets of weights, separate searches are faster."""


class GmmHmm(TiedStateHmm):
    """A GMM-HMM speech recognizer. `TiedStateHmm` describes the interface that it inherits from hmmlearn."""

    def with_gaussians(self, gaussians: Gaussians) -> GmmHmm:
        """Return a shallow copy with other output densities."""
        model = copy.copy(self)
        model._set_gaussians(gaussians)
        return model

    def best_path(self, features: Frames, weights: DecoderWeights) -> BestPath:
        """Return the Viterbi path of (frames, features) under `weights`."""
        model = copy.copy(self)
        model.decoder_weights = weights
        return BestPath(*model.decode(features, algorithm="viterbi"))

    def words(self, states: Array) -> tuple[str, ...]:
        """Return the words on a path of (frames,) states."""
        return tuple(self.lexicon.words[word] for word, _ in self.network.find_word_starts(states))

    def search_weight_grid(self, emissions: Array, weight_grid: Sequence[DecoderWeights]) -> list[tuple[str, ...]]:
        """Return the best path's words for each of `weight_grid`, for (frames, densities) `emissions`.

        The default beam and wider ones rarely change the words, so an exact search of all weights stands in for them.
        """
        decision_count = len(emissions) * (len(self.network.densities) + len(self.network.sources))
        has_narrow_beam = self.beam is not None and self.beam < DEFAULT_BEAM
        if has_narrow_beam or len(weight_grid) < _MIN_LANE_WEIGHTS or decision_count > _MAX_LANE_DECISIONS:
            return bisect_penalties(lambda weights: self.words(self.search(emissions, weights).states), weight_grid)
        arguments = (self.network, self.loop_probabilities_, emissions, weight_grid)
        words = self.lexicon.words
        return [
            tuple(words[index] for index in indices) for indices in find_best_words(*arguments, must_end=self.must_end)
        ]

    def score_transcript(self, emissions: Array, words: Sequence[str]) -> float:
        """Return the log-likelihood of the best path through `words`, for (frames, densities) `emissions`."""
        graph = build_transcript_graph(self.lexicon, words)
        return self._search_graph(graph, emissions.take(graph.densities, axis=1)).score

    def align_transcript(self, features: Frames, words: Sequence[str]) -> Array:
        """Return the (frames,) densities on the best path of (frames, features) through `words`."""
        graph = build_transcript_graph(self.lexicon, words)
        emissions = self.gaussians_.estimate_log_likelihoods(features, densities=graph.densities)
        path = self._search_graph(graph, emissions)
        return graph.densities[graph.network.densities[path.states]]

    def align_transcripts(self, utterances: Iterable[Frames], transcripts: Sequence[Sequence[str]]) -> list[Array]:
        """Return `align_transcript` of each utterance."""
        return list(map(self.align_transcript, utterances, transcripts, strict=True))

    def _search_graph(self, graph: TranscriptGraph, emissions: Array) -> BestPath:
        return find_best_path(graph.network, self.loop_probabilities_[graph.densities], emissions, DecoderWeights())

    def tie_contexts(
        self, utterances: Iterable[Frames], transcripts: Sequence[Sequence[str]], *, leaf_count: int
    ) -> GmmHmm:
        """Return a context-dependent model with up to `leaf_count` tied states, from a model of single Gaussians."""
        assert self._min_variances is not None
        untied = self._copy_with_tying(self.lexicon.allocate_densities(self.lexicon.contexts))
        statistics, _ = untied.accumulate_statistics(utterances, transcripts)
        totals = statistics.moments.totals[:, 0]
        tying = tie_states(untied.lexicon.contexts, totals, self._min_variances, leaf_count=leaf_count)
        tied = self._copy_with_tying(tying)
        moments = Moments(tied.gaussians_)
        np.add.at(moments.totals[:, 0], tied._map_densities(untied.lexicon), totals)
        tied._do_mstep(SufficientStatistics(moments, tied.loop_probabilities_ * moments.counts[:, 0]))
        return tied

    def _copy_with_tying(self, tying: Tying) -> GmmHmm:
        """Return an equivalent model under a finer `tying`."""
        model = GmmHmm(replace(self.lexicon, tying=tying), variance_floor=self.variance_floor, n_iter=self.n_iter)
        densities = self._map_densities(model.lexicon)
        model._set_gaussians(Gaussians(self.weights_[densities], self.means_[densities], self.covars_[densities]))
        model.loop_probabilities_ = self.loop_probabilities_[densities]
        model._min_variances = self._min_variances
        return model

    def _map_densities(self, finer_lexicon: Lexicon) -> Array:
        """Return this model's density for each density of a lexicon that ties fewer states."""
        mapping = np.arange(finer_lexicon.density_count)
        for context, densities in finer_lexicon.contexts.items():
            mapping[densities] = self.lexicon.contexts[context]
        return mapping

    def to_arrays(self) -> dict[str, Any]:
        """Return the named arrays that `from_arrays` reads. The names are part of the stored format."""
        arrays = asdict(self.gaussians_) | {
            "stay": self.loop_probabilities_,
            "occupancy": self.occupancy_,
            "lexicon": json.dumps(asdict(self.lexicon)),
            "ngrams": json.dumps(asdict(self.ngrams)),
            "floor": self._min_variances,
            "beam": self.beam or 0.0,
        }
        if self.projection is not None:
            arrays["projection"] = self.projection
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> GmmHmm:
        """Return the fitted model that `to_arrays` stored."""
        lexicon = Lexicon(**json.loads(str(arrays["lexicon"])))
        ngrams = Ngrams(**json.loads(str(arrays["ngrams"])))
        model = cls(lexicon, ngrams=ngrams)
        model.projection = arrays.get("projection")
        model.beam = float(arrays["beam"]) or None
        model._set_gaussians(Gaussians(arrays["weights"], arrays["means"], arrays["variances"]))
        model.loop_probabilities_ = arrays["stay"]
        model.occupancy_ = arrays["occupancy"]
        model._min_variances = arrays["floor"]
        model._check()
        return model
