"""Definitions of the terms that the methods' summaries and the papers' claims use."""

import re
from collections.abc import Iterable

_DEFINITIONS = {
    "GMM-HMM": "A hidden Markov model (HMM) whose states are Gaussian mixtures: the classical speech recognizer.",
    "DNN-HMM": "A hidden Markov model whose states are scored by a deep neural network.",
    "log-mel": "The logarithm of the energy in bands that are spaced as hearing resolves them, every 10 ms.",
    "cepstra": "The cosine transform of a log-mel spectrum: the features that a GMM-HMM reads.",
    "CMN": "Cepstral mean normalization. E-CMN keeps one mean for speech and another for pauses.",
    "VTS": "Vector Taylor series: a linear approximation of how noise changes the log-mel spectrum of speech.",
    "EM": "Expectation-maximization: an iterative maximum-likelihood fit.",
    "particle filter": "Tracks the noise from frame to frame with a set of weighted guesses, the particles.",
    "AR": "Autoregressive. An AR model of order n predicts a frame of noise from the n before it.",
    "Taylor likelihood": "Scores a particle by a Gaussian approximation, in place of the exact Eq. 12 of the paper.",
    "slow state": "The filter tracks only the slowly changing part of the noise.",
    "smoother": "Estimates the noise in each frame from the whole utterance, later frames included.",
    "minimum statistics": "Estimates the noise from the lowest recent level in each frequency bin.",
    "speech presence probability": "Updates the noise estimate in each bin by how unlikely speech is there.",
    "PMC": "Parallel model combination: adds a model of the noise to the recognizer's model of speech.",
    "model compensation": "Changes the recognizer's model of clean speech to match the noise, and leaves the audio.",
    "LDA": "Linear discriminant analysis: a projection of neighbouring frames that separates the sounds of speech.",
    "MLLR": "Maximum-likelihood linear regression: adapts a recognizer's Gaussians to a speaker.",
    "MMSE": "Minimum mean squared error.",
    "PLP": "Perceptual linear prediction: features from an all-pole fit to an auditory spectrum.",
    "RASTA": "Relative spectra: a band-pass filter along time, which removes slow and very fast changes.",
}


def define_terms(texts: Iterable[str]) -> dict[str, str]:
    """Return the definitions of the terms in `texts`, and of the terms in those definitions."""
    text = " ".join(texts)
    definitions: dict[str, str] = {}
    while new_terms := [term for term in _DEFINITIONS if term not in definitions and _has_term(text, term)]:
        definitions |= {term: _DEFINITIONS[term] for term in new_terms}
        text = " ".join(definitions.values())
    return {term: definition for term, definition in _DEFINITIONS.items() if term in definitions}


def _has_term(text: str, term: str) -> bool:
    return re.search(rf"\b{term}[ls]?\b", text, re.IGNORECASE) is not None
