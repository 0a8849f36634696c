import numpy as np
import synthetic_data
from scipy.linalg import subspace_angles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from noisetrack._common.arrays import to_float32
from noisetrack.networks.perceptron import stack_context
from noisetrack.recognizers.hmm.model import GmmHmm
from noisetrack.recognizers.hmm.projection import CONTEXT_OFFSETS, fit_mllt, fit_projection, project_features
from noisetrack.recognizers.hmm.training import Training


def test_projection_spans_sklearn_discriminants(rng):
    alignments = [np.repeat(rng.integers(3, 12, 10), 5) for _ in range(250)]
    means = rng.normal(0, 1, (12, 3))
    mixing = rng.normal(0, 1, (3, 3))
    utterances = [to_float32(means[alignment] + rng.standard_normal((50, 3)) @ mixing) for alignment in alignments]
    windows = np.vstack([stack_context(utterance, CONTEXT_OFFSETS) for utterance in utterances])
    reference = LinearDiscriminantAnalysis(solver="eigen").fit(windows, np.concatenate(alignments))
    assert subspace_angles(fit_projection(utterances, alignments), reference.scalings_[:, :3]).max() < 0.02


def test_mllt_diagonalizes_covariances_with_common_basis(rng):
    mixing = np.eye(4) + rng.normal(0, 0.3, (4, 4))
    covariances = np.array([mixing * rng.uniform(0.1, 3, 4) @ mixing.T for _ in range(20)])
    matrix = fit_mllt(covariances, np.full(20, 100.0))
    transformed = matrix @ covariances @ matrix.T
    np.testing.assert_allclose(transformed * (1 - np.eye(4)), 0, atol=1e-3)
    assert np.diagonal(transformed, axis1=1, axis2=2).min() > 0.05  # A zero matrix is diagonal too.


def test_stored_model_includes_projection(rng):
    utterances, transcripts = synthetic_data.generate_corpus(rng, 60)
    trained = Training(states=3, gaussians=2, variance_floor=0.01, lda=True).fit(utterances[10:], transcripts[10:])
    model = GmmHmm.from_arrays(trained.to_arrays())
    assert model.projection.shape == (9, 3)
    projected = [project_features(utterance, model.projection) for utterance in utterances[:10]]
    assert [model.words(model.predict(features)) for features in projected] == transcripts[:10]
