"""The steps of embedded Baum-Welch re-estimation: the flat start, the E-step and the M-step."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, Frames, expand_quadratic
from noisetrack.recognizers.hmm.gaussians import Gaussians, Moments
from noisetrack.recognizers.hmm.graphs import TranscriptGraph
from noisetrack.recognizers.hmm.lexicon import SILENCE, Lexicon
from noisetrack.recognizers.hmm.search.scaled_forward_backward import estimate_posteriors

_MIN_FRAME_COUNT = 3.0
"""A Gaussian with fewer frames keeps its previous mean and variance."""
_PSEUDO_COUNT = 1e-2
_INITIAL_LOOP_PROBABILITY = 0.6
_LOOP_PROBABILITY_RANGE = (0.05, 0.95)


class SufficientStatistics(NamedTuple):
    """The result of an E-step."""

    moments: Moments
    loop_counts: Array
    """(densities,) expected numbers of self-loop transitions."""


def compute_global_moments(utterances: Iterable[Frames]) -> tuple[Array, Array]:
    """Return the (features,) mean and variance of all frames."""
    utterance_totals = (expand_quadratic(features.astype(np.float64)).sum(axis=0) for features in utterances)
    totals = sum(utterance_totals, np.zeros(()))
    mean, mean_square = np.split(totals[:-1] / totals[-1], 2)
    return mean, mean_square - mean**2


def segment_uniformly(lexicon: Lexicon, features: Frames, words: Sequence[str]) -> Array:
    """Return a (frames,) alignment to densities that needs no model.

    The leading and trailing frames whose first feature, the energy, is low are assigned to silence.
    The other frames are divided equally among the states of `words`.
    """
    energy = features[:, 0]
    speech_frames = np.flatnonzero(energy >= 0.7 * energy.min() + 0.3 * energy.max() - 1e-3)
    start = speech_frames[0]
    stop = speech_frames[-1] + 1
    speech_densities = [density for word in words for density in lexicon.get_densities(word)[0]] or SILENCE
    segments = ((SILENCE, start), (speech_densities, stop - start), (SILENCE, len(energy) - stop))
    return np.concatenate(
        [np.take(densities, np.arange(length) * len(densities) // max(length, 1)) for densities, length in segments]
    )


def accumulate_alignments(
    gaussians: Gaussians, utterances: Iterable[Frames], alignments: Iterable[Array]
) -> SufficientStatistics:
    """Return the statistics of single Gaussians under `alignments`, each the (frames,) densities of an utterance."""
    moments = Moments(gaussians)
    for features, alignment in zip(utterances, alignments, strict=True):
        densities = np.unique(alignment).astype(np.int32)
        occupancy = (alignment[:, None] == densities).astype(features.dtype)
        moments.add_utterance(features, occupancy=occupancy, densities=densities)
    return SufficientStatistics(moments, _INITIAL_LOOP_PROBABILITY * moments.counts[:, 0])


def accumulate_posteriors(
    gaussians: Gaussians, loop_probabilities: Array, utterances: Iterable[Frames], graphs: Sequence[TranscriptGraph]
) -> tuple[SufficientStatistics, float]:
    """Run the E-step, and return its statistics and the total log-likelihood.

    An utterance with fewer frames than its transcript has states is skipped.
    """
    moments = Moments(gaussians)
    loop_counts = np.zeros(len(loop_probabilities))
    log_likelihood = 0.0
    for features, (densities, network) in zip(utterances, graphs, strict=True):
        emissions = gaussians.estimate_log_likelihoods(features, densities=densities)
        posteriors = estimate_posteriors(network, loop_probabilities[densities], emissions)
        if posteriors.log_likelihood > -np.inf:
            moments.add_utterance(features, occupancy=posteriors.occupancy, densities=densities)
            loop_counts[densities] += posteriors.loop_counts
            log_likelihood += posteriors.log_likelihood
    return SufficientStatistics(moments, loop_counts), log_likelihood


def reestimate_gaussians(previous: Gaussians, moments: Moments, min_variances: Array) -> Gaussians:
    """Return the maximum-likelihood Gaussians, with variances of at least the (features,) `min_variances`."""
    counts = moments.counts[..., None]
    has_enough_frames = counts >= _MIN_FRAME_COUNT
    divisors = np.maximum(counts, _MIN_FRAME_COUNT)
    means = np.where(has_enough_frames, moments.sums / divisors, previous.means)
    variances = np.maximum(moments.squares / divisors - means**2, min_variances)
    variances = np.where(has_enough_frames, variances, previous.variances)
    occupancy = moments.counts.sum(axis=1)
    weights = (moments.counts + _PSEUDO_COUNT) / (occupancy[:, None] + _PSEUDO_COUNT * counts.shape[1])
    return Gaussians(weights, means, variances)


def reestimate_loop_probabilities(loop_counts: Array, occupancy: Array) -> Array:
    """Return the (densities,) self-loop probabilities, from the expected counts of self-loops and of frames."""
    return np.clip((loop_counts + _PSEUDO_COUNT) / (occupancy + 2 * _PSEUDO_COUNT), *_LOOP_PROBABILITY_RANGE)
