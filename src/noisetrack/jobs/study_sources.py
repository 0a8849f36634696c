"""Resolve a study's corpus and noises to their sources."""

from collections.abc import Sequence
from functools import cache

from noisetrack._common.source_file import SourceFile
from noisetrack.config.study import Study
from noisetrack.data.language import Language
from noisetrack.data.manifest_entry import ManifestEntry
from noisetrack.data.sources import DOWNLOADS
from noisetrack.data.speech import Part
from noisetrack.jobs.sources import (
    An4Speech,
    DigitStrings,
    LibriSpeechSample,
    ManifestSpeech,
    NoiseSource,
    PooledSpeech,
    SpeechSource,
)
from noisetrack.stages import NoisyTrainable


@cache
def get_speech_source(study: Study, part: Part) -> SpeechSource:
    """With `folds`, train and test both hold the speakers outside dev, and each fold's training leaves some out."""
    if not study.settings.folds or part == "dev":
        return get_listed_source(study, part)
    if study.corpus:
        language = study.corpus.language if part == "train" else Language()
        return ManifestSpeech.from_entries(study.corpus.list_cross_validated(part), language)
    return PooledSpeech((get_listed_source(study, "train"), get_listed_source(study, "test")))


@cache
def get_listed_source(study: Study, part: Part) -> SpeechSource:
    """Return the part as the corpus defines it."""
    settings = study.settings
    if study.corpus:
        language = study.corpus.language if part == "train" else Language()
        return ManifestSpeech.from_entries(study.corpus.parts.get(part, []), language)
    if settings.corpus == "an4":
        return An4Speech(part, settings.data_dir, cross_validated=bool(settings.folds))
    if settings.corpus == "librispeech":
        return LibriSpeechSample(part, settings.data_dir)
    shape = settings.test_strings if part == "test" and settings.test_strings else settings.strings
    return DigitStrings(str(settings.corpus), part, shape, settings.unseen_speakers, settings.seed, settings.data_dir)


@cache
def get_noise_source(study: Study, name: str) -> NoiseSource:
    noise = study.noises[name]
    train_seconds = float(noise.train_seconds)
    if noise.wander:
        return NoiseSource(name, train_seconds, wander=noise.wander, seed=study.settings.seed)
    if noise.clip_directory:
        return NoiseSource(name, train_seconds, clip_directory=study.locate_recordings(noise.clip_directory))
    if not noise.shipped_name:
        files = tuple(map(SourceFile.from_path, noise.files))
        return NoiseSource(name, train_seconds, files, check_repeats=not noise.may_repeat)
    if study.generates_noise:
        return NoiseSource(name, train_seconds, synthetic_kind=noise.shipped_name, seed=study.settings.seed)
    downloads = DOWNLOADS[noise.shipped_name]
    files = tuple(SourceFile(study.settings.data_dir / source.relative_path, source.digest) for source in downloads)
    return NoiseSource(name, train_seconds, files)


@cache
def is_downloaded(study: Study, dataset: str) -> bool:
    """Whether `data_dir` has the shipped corpus or noise. Other data under its name is an error."""
    return all([source.is_present(study.settings.data_dir) for source in DOWNLOADS[dataset]])  # noqa: C419


@cache
def list_learned_noises(study: Study, tested_noise: str) -> list[str]:
    """Return the noises whose training parts some method learns from, when it is tested in `tested_noise`."""
    names = [sample.name for sample in study.get_noise_samples(tested_noise)]
    for config in study.recognizers.values():
        for trainable in config.trainables:
            if isinstance(trainable, NoisyTrainable):
                names += [name for name in trainable.train_noises if name != "tested"]
    return list(dict.fromkeys(names))


def _list_scored_entries(study: Study) -> Sequence[ManifestEntry]:
    source = get_speech_source(study, study.settings.split)
    return source.entries if isinstance(source, ManifestSpeech) else ()


def get_resampled_unit(study: Study) -> str:
    """Return "speaker" if the scored speakers are named and absent from training, and otherwise "utterance"."""
    settings = study.settings
    if study.corpus is None:
        shares_speakers = settings.corpus == "fsdd" and not (settings.unseen_speakers and settings.split == "test")
        return "utterance" if shares_speakers else "speaker"
    scored_speakers = {entry.speaker for entry in _list_scored_entries(study)}
    training_speakers = {entry.speaker for entry in study.corpus.parts.get("train", ())}
    are_new = scored_speakers.isdisjoint(training_speakers) or (settings.folds and settings.split == "test")
    return "speaker" if are_new and len(scored_speakers) > 1 else "utterance"


def list_attributes(study: Study) -> list[dict[str, str]]:
    """Return the manifest's other columns, such as accent, for each scored utterance. A shipped corpus has none."""
    return [entry.attributes for entry in _list_scored_entries(study)]
