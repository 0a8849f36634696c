"""Choose a GMM-HMM method's decoder weights on dev."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
lazy from scipy.ndimage import convolve

from noisetrack._common.arrays import Array
from noisetrack._kernels.lanes import LANE_COUNT
from noisetrack.pipeline.pipeline import Pipeline
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Trial
from noisetrack.recognizers.interface import DevSet, TuningResult
from noisetrack.stages import Words

if TYPE_CHECKING:
    from noisetrack.pipeline.pipeline_config import PipelineConfig

_PENALTIES = (-200, -140, -100, -70, -50, -35, -20, -10, 0, 10, 20, 35, 50, 70, 100, 140, 200, 280, 400, 560)
PENALTY_GRID = np.array([[DecoderWeights(penalty) for penalty in _PENALTIES]])
"""For equally likely words, where a language scale would only be a second word penalty."""
FULL_GRID = np.array(
    [
        [DecoderWeights(penalty, scale) for penalty in (-90, -40, 0, 20, 50, 100, 200)]
        for scale in (1, 4, 8, 14, 22, 35, 55)
    ]
)


def tune_decoder_weights(config: PipelineConfig, dev_sets: Iterable[DevSet]) -> TuningResult:
    """Decode the first dev set with the whole grid, and each other with the best points that one search can hold.

    Adapters use the best weights of the preceding sets.
    """
    pipeline = None
    for dev_set in dev_sets:
        if pipeline is None:
            pipeline = Pipeline(config, dev_set.context)
            grid = PENALTY_GRID if dev_set.context.recognizer.ngrams.is_flat else FULL_GRID
            error_counts = np.zeros(grid.shape)
            indices = rank_grid_points(error_counts)
        elif pipeline.context is not dev_set.context:
            pipeline = Pipeline(config, dev_set.context)
        pipeline.weights = grid[indices[0]]
        weight_grid = [grid[index] for index in indices]
        hypotheses = [
            [" ".join(words) for words in _decode_weight_grid(pipeline, trial, weight_grid)]
            for batch in dev_set.iterate_batches()
            for trial in pipeline.create_trials(batch)
        ]
        counts = [dev_set.count_errors(texts) for texts in zip(*hypotheses, strict=True)]
        set_counts = np.full(grid.shape, max(counts))  # A point that was left out counts as the worst.
        set_counts[*zip(*indices, strict=True)] = counts
        error_counts += set_counts
        indices = rank_grid_points(error_counts)[:LANE_COUNT]
    best_index = indices[0]
    return TuningResult(asdict(grid[best_index]), int(error_counts[best_index]))


class _TuningTrial(Trial):
    """Scores its frames once, for a `search` stage that calls `best_path` with each set of weights."""

    @cached_property
    def _log_likelihoods(self) -> Array:
        return super().log_likelihoods()

    def log_likelihoods(self) -> Array:
        return self._log_likelihoods.copy()  # A stage may change the array.


def _decode_weight_grid(pipeline: Pipeline, trial: Trial, weight_grid: Sequence[DecoderWeights]) -> list[Words]:
    """Score the frames once, and return a hypothesis for each of `weight_grid`."""
    if pipeline.config.search:
        return pipeline.decode(_TuningTrial(trial.heard, trial.model, trial.emissions), weight_grid)
    return trial.model.search_weight_grid(trial.log_likelihoods(), weight_grid)


def rank_grid_points(error_counts: Array) -> list[tuple[int, ...]]:
    """Return the indices by their lightly smoothed counts. Among ties, the nearest to the grid's centre comes first."""
    smoothed = convolve(error_counts, np.outer([1, 4, 1], [1, 4, 1]), mode="nearest")
    centre = np.array(error_counts.shape) // 2
    return sorted(np.ndindex(error_counts.shape), key=lambda index: (smoothed[index], np.abs(index - centre).sum()))
