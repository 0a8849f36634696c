"""Fit one `Trainable`, such as a GMM-HMM or a speech prior, on training speech and training noise."""

from collections.abc import Sequence
from pathlib import Path

from noisetrack._common.storage import save_arrays
from noisetrack.data.folds import Fold
from noisetrack.data.speech import SpeechSet
from noisetrack.jobs.method_setup import MethodSetup
from noisetrack.pipeline.pipeline import Pipeline
from noisetrack.pipeline.training_data import CorpusTrainingData
from noisetrack.stages import Trainable


def train_model(
    *,
    speech: Path,
    test_speech: Sequence[Path],
    noise_samples: Sequence[Path],
    prerequisites: Sequence[Path],
    model: Path,
    trainable: Trainable,
    setup: MethodSetup,
    snrs: Sequence[float | str],
    fold: Fold | None,
) -> None:
    """`setup` has the stages that the speech passes first, and `prerequisites` are their models.

    With a `fold`, `test_speech` gives the speakers' names only, so that training and decoding divide the same list.
    """
    utterances = SpeechSet(speech)
    if fold:
        tested_speakers = SpeechSet(test_speech[0]).speakers
        utterances = SpeechSet(speech, excluded_speakers=fold.select_speakers(tested_speakers))
    pipeline = setup.config.prepare(setup.load_context(noise_samples, prerequisites), {})
    assert isinstance(pipeline, Pipeline)
    noises = setup.load_noise_samples(noise_samples)
    training_data = CorpusTrainingData(utterances, pipeline, noises=noises, snrs=snrs)
    save_arrays(model, trainable.fit_parameters(training_data))
