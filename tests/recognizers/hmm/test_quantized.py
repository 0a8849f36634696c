import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from noisetrack._common.arrays import to_float32
from noisetrack.recognizers.hmm.adaptation.occupation import compute_occupation
from noisetrack.recognizers.hmm.gaussians import Gaussians


def generate_gaussians(rng, shape, *, scales=1.0):
    weights = rng.dirichlet(np.full(shape[1], 5), shape[0])
    return Gaussians(weights, scales * rng.normal(5, 1, shape), scales**2 * rng.uniform(0.2, 1, shape))


def score_components_with_scipy(gaussians, features):
    log_densities = norm.logpdf(features[:, None, None], gaussians.means, np.sqrt(gaussians.variances))
    return log_densities.sum(axis=-1) + np.log(gaussians.weights)


@pytest.mark.parametrize(("frame_count", "shape"), [(1, (1, 1, 3)), (33, (70, 5, 39)), (16, (32, 2, 8))])
@pytest.mark.parametrize("spread", [1, 1000])
def test_estimated_log_likelihoods_match_scipy(rng, frame_count, shape, spread):
    """The features' scales differ widely, and a large `spread` would overflow a fixed-point format."""
    scales = np.geomspace(0.01, 100, shape[2])
    gaussians = generate_gaussians(rng, shape, scales=scales)
    features = to_float32(scales * rng.normal(5, spread, (frame_count, shape[2])))
    expected = logsumexp(score_components_with_scipy(gaussians, features), axis=2)
    np.testing.assert_allclose(gaussians.estimate_log_likelihoods(features), expected, rtol=5e-4, atol=0.005)
    densities = rng.integers(shape[0], size=35)
    actual = gaussians.estimate_log_likelihoods(features, densities=densities)
    np.testing.assert_allclose(actual, expected[:, densities], rtol=5e-4, atol=0.005)


def test_estimated_log_likelihoods_reject_wrong_feature_count(rng):
    with pytest.raises(ValueError, match=r"shape|broadcast"):
        generate_gaussians(rng, (4, 2, 3)).estimate_log_likelihoods(np.zeros((5, 4), np.float32))


def test_occupation_matches_scipy(rng):
    gaussians = generate_gaussians(rng, (3, 4, 5))
    features = to_float32(rng.normal(5, 1, (40, 5)))
    alignment = rng.integers(3, size=40)
    expected = softmax(score_components_with_scipy(gaussians, features)[range(40), alignment], axis=1)
    occupation = compute_occupation(gaussians, features, alignment)
    np.testing.assert_allclose(occupation.posteriors, expected[expected > 0.02], atol=1e-4)
