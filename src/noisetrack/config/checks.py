"""Checks that involve several keys of a study."""

from noisetrack.config.method import ImportedMethod
from noisetrack.config.study import Study
from noisetrack.data.audio import probe_duration
from noisetrack.data.noise_files import check_length
from noisetrack.data.sources import FSDD_SPEAKERS
from noisetrack.errors import InputError, suggest_name
from noisetrack.recognizers.enhanced import EnhancedConfig
from noisetrack.recognizers.hmm.training import MISSING_LEXICON_MESSAGE, Training
from noisetrack.stages import NoisyTrainable

_DENOISER_TRAIN_SECONDS = 60


def check_study(study: Study) -> None:
    """Raise InputError for the first problem that shows without decoding any audio."""
    if not study.methods:
        raise InputError("methods: the list is empty. Add a method, or a recognizer under 'pretrained'.")
    if not study.recognizers:
        raise InputError("methods: all are outside transcripts. Add one that noisetrack runs, such as cmn.")
    if len(study.settings.seeds) == 1:
        raise InputError(f"seeds requires at least 2 values, got {list(study.settings.seeds)}. For one, write 'seed'.")
    _ = study.plotted_methods  # Raises for an unknown name.
    _check_corpus(study)
    _check_folds(study)
    _check_training(study)
    _check_denoiser_noises(study)
    _check_audio_files(study)
    _check_transcript_files(study)


def _check_corpus(study: Study) -> None:
    settings = study.settings
    is_test_only = settings.corpus == "librispeech" or bool(study.corpus and "train" not in study.corpus.parts)
    if is_test_only and (study.trains_models or settings.folds):
        raise InputError(
            "corpus: it has no training speech, which 'methods' and 'folds' require. "
            "Add 'train', or list only recognizers under 'pretrained'."
        )
    if settings.channel and not settings.noises:
        raise InputError("channel: 'noises: []' tests the recordings as they are. Remove one of them.")
    string_keys = {"strings", "test_strings"} & settings.model_fields_set
    if string_keys and settings.corpus not in ("synthetic", "fsdd"):
        raise InputError(
            f"{min(string_keys)}: only takes of digits are joined, and this corpus has whole utterances. Remove it."
        )
    if settings.unseen_speakers and settings.corpus != "fsdd":
        raise InputError("unseen_speakers: this is for 'corpus: fsdd', whose test speakers are otherwise in training.")
    for speaker in settings.unseen_speakers:
        if speaker not in FSDD_SPEAKERS:
            raise InputError(f"unseen_speakers: unknown speaker '{speaker}'. {suggest_name(speaker, FSDD_SPEAKERS)}")
    if set(settings.unseen_speakers) == set(FSDD_SPEAKERS):
        raise InputError("unseen_speakers: leave at least one speaker to train on.")


def _check_folds(study: Study) -> None:
    if not (fold_count := study.settings.folds):
        return
    if study.settings.corpus == "fsdd":
        raise InputError("folds: every speaker of fsdd is in dev, so none could be tested. Use unseen_speakers.")
    if study.corpus and not study.corpus.problems:
        speaker_count = len({entry.speaker for entry in study.corpus.list_cross_validated("test")})
        if speaker_count < fold_count:
            raise InputError(
                f"folds={fold_count} requires as many speakers outside dev, and the corpus has {speaker_count}. "
                "Lower it, add a speaker column, or give a dev set with speakers of its own."
            )


def _check_training(study: Study) -> None:
    corpus = study.settings.corpus
    has_lexicon = corpus == "an4" if isinstance(corpus, str) else bool(corpus.lexicon)
    noise_choices = ["tested", *study.noises]
    for name, config in study.recognizers.items():
        for trainable in config.trainables:
            if isinstance(trainable, Training) and trainable.units == "phones" and not has_lexicon:
                raise InputError(MISSING_LEXICON_MESSAGE)
            if trainable.enrolls_speakers and not _has_test_speaker_in_dev(study):
                raise InputError(
                    f"methods.{name}: supervised adaptation enrolls from dev, which has no test speaker. "
                    "Drop 'supervised'."
                )
            if trainable.enrolls_speakers and not study.settings.noises:
                raise InputError(
                    f"methods.{name}: supervised adaptation requires calibrated dev speech, which 'noises: []' "
                    "does not store. Drop 'supervised', or add a noise."
                )
            for noise in trainable.train_noises if isinstance(trainable, NoisyTrainable) else ():
                if noise not in noise_choices:
                    remedy = suggest_name(noise, noise_choices)
                    raise InputError(f"methods.{name}: train_noises has the unknown noise '{noise}'. {remedy}")


def _check_denoiser_noises(study: Study) -> None:
    """The weights of `denoise` have heard the start of each recorded shipped noise."""
    enhancers = [config.enhancer for config in study.recognizers.values() if isinstance(config, EnhancedConfig)]
    if not any(enhancer and enhancer.shipped_name == "denoise" for enhancer in enhancers):
        return
    for noise in study.noises.values():
        if noise.shipped_name and not study.is_synthetic(noise) and noise.train_seconds < _DENOISER_TRAIN_SECONDS:
            raise InputError(
                f"noises.{noise.name}: with train_seconds={noise.train_seconds:g}, dev or test would mix noise that "
                f"'denoise' was trained on. Raise it to {_DENOISER_TRAIN_SECONDS}, or drop that enhancer."
            )


def _has_test_speaker_in_dev(study: Study) -> bool:
    if study.settings.folds:
        return False
    if study.corpus is None:
        return study.settings.corpus == "fsdd" and not study.settings.unseen_speakers
    dev_speakers = {entry.speaker for entry in study.corpus.parts.get("dev", ())}
    test_speakers = {entry.speaker for entry in study.corpus.parts["test"]}
    return bool(dev_speakers & test_speakers or study.corpus.problems)  # The corpus check reports those first.


def _check_audio_files(study: Study) -> None:
    if study.settings.channel and study.settings.channel.impulse_response:
        probe_duration(study.settings.channel.impulse_response)
    if study.corpus:  # The corpus check lists the noises' problems among its own.
        return
    for noise in study.noises.values():
        if noise.files:
            seconds = sum(map(probe_duration, noise.files))
            check_length(seconds, train_seconds=noise.train_seconds, name=noise.name, files=noise.files)


def _check_transcript_files(study: Study) -> None:
    for method in study.all_methods.values():
        for condition in study.conditions if isinstance(method, ImportedMethod) else ():
            assert isinstance(method, ImportedMethod)
            if not (path := method.get_path(condition, study.settings.split)).is_file():
                raise InputError(
                    f"methods.{method.name}: {path} does not exist. Run the study without this method, "
                    "export the set, transcribe it, and add the method again."
                )
