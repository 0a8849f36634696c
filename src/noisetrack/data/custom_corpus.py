"""Read a user's corpus, split it into parts, and check all of it before any training."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from noisetrack._common.seeding import create_rng
from noisetrack.data.audio import probe_duration, read_audio
from noisetrack.data.corpus_formats import read_recording_list
from noisetrack.data.language import MAX_VOCABULARY, Language, read_language
from noisetrack.data.manifest_entry import DEFAULT_NORMALIZER, ManifestEntry, Span
from noisetrack.errors import InputError
from noisetrack.text.normalizers import TextNormalizer
lazy from noisetrack.data.speech_leaks import SpeechLeakDetector

UTTERANCE_SECONDS = (0.05, 120)
MAX_HOURS = 30
MAX_TEST_ONLY_HOURS = 1000
"""Where nothing is trained. An utterance may then have any length."""

_PART_ORDER = ("train", "dev", "test")
_DEV_FRACTION_OF_TRAIN = 0.1
_DEV_FRACTION_OF_TEST = 0.2
_MAX_OVERSHOOT_SECONDS = 0.5
"""How far a span may pass the end of its file. Kaldi allows the same."""

type _Parts = dict[str, list[ManifestEntry]]


@dataclass(frozen=True)
class CustomCorpus:
    parts: dict[str, list[ManifestEntry]]
    language: Language
    problems: list[str]
    """Those that the lists alone show. If there are any, no dev part is held out."""
    notices: list[str] = field(default_factory=list)
    """What the user should know, but need not correct."""

    def list_cross_validated(self, part: str) -> list[ManifestEntry]:
        """Return the entries of "train" or "test" under cross-validation, in which the two parts are pooled."""
        pooled_entries = self.parts["train"] + self.parts["test"]
        if part == "train":
            return [entry for entry in pooled_entries if entry.words]
        dev_speakers = {entry.speaker for entry in self.parts.get("dev", ())}
        return [entry for entry in pooled_entries if entry.speaker not in dev_speakers]


def read_corpus(
    lists: Mapping[str, Path],
    *,
    lexicon: Path | None = None,
    language_model: Path | None = None,
    normalizer: TextNormalizer = DEFAULT_NORMALIZER,
    needs_dev: bool = True,
    cross_validated: bool = False,
) -> CustomCorpus:
    """Read the lists of recordings, the lexicon and the language model. No audio is opened.

    Args:
        lists: A manifest or a corpus directory for "test", and optionally for "train" and "dev".
        needs_dev: Whether to hold out a dev part if none is listed: from train or, without train, from test.
        cross_validated: Whether the test part is trained on too, so that the lexicon must cover its words.
    """
    parts: _Parts = {}
    problems: list[str] = []
    for part, path in lists.items():
        manifest = read_recording_list(path, normalizer=normalizer)
        parts[part] = manifest.entries
        problems += manifest.problems
        problems += _find_entry_problems(manifest.entries, allow_empty=part != "train")
        is_split = part == ("train" if "train" in lists else "test") and needs_dev and "dev" not in lists
        min_count = 2 if part == "train" or is_split else 1
        if (speech_count := sum(bool(entry.words) for entry in manifest.entries)) < min_count:
            problems.append(
                f"{path} lists too few usable recordings with a transcript: {speech_count}, and {min_count} are "
                "required. Add some."
            )
    parts = _unify_speaker_spellings(parts)
    training_entries = parts.get("train", []) + (parts["test"] if cross_validated else [])
    if cross_validated:
        problems += _find_entry_problems(training_entries, allow_empty=True)
        problems = list(dict.fromkeys(problems))
    word_origins = {word: entry.origin for entry in reversed(training_entries) for word in entry.words}
    if len(word_origins) > MAX_VOCABULARY:
        raise InputError(f"{lists['train']} has {len(word_origins)} different words; the limit is {MAX_VOCABULARY}.")
    notices: list[str] = []
    language = read_language(lexicon, language_model, word_origins, problems, notices=notices, normalizer=normalizer)
    if needs_dev and "dev" not in parts and not problems:
        parts |= _hold_out_dev(parts, cross_validated=cross_validated)
    return CustomCorpus(parts, language, problems, notices)


def _find_entry_problems(entries: Sequence[ManifestEntry], *, allow_empty: bool) -> Iterator[str]:
    first_by_id: dict[str, ManifestEntry] = {}
    first_by_audio: dict[tuple[Path, Span, int | None], ManifestEntry] = {}
    for entry in entries:
        if not entry.words and not allow_empty:
            yield f"{entry.origin}: the transcript is empty. Fill it in, or remove the line."
        same_id = first_by_id.setdefault(entry.id, entry)
        same_audio = first_by_audio.setdefault((entry.path, entry.span, entry.channel), entry)
        if same_id is not entry:
            yield f"{entry.origin}: the id '{entry.id}' is also on {same_id.origin}. Make it unique."
        elif same_audio.words != entry.words:  # Most likely, the columns of its span have names that are not known.
            yield (
                f"{entry.origin}: the same audio has another transcript on {same_audio.origin}. For a part of "
                f"{entry.path}, give the columns start and end in seconds, or channel."
            )


def _unify_speaker_spellings(parts: _Parts) -> _Parts:
    """Give names that differ only in case the first one's spelling."""
    spellings: dict[str, str] = {}

    def respell_speaker(entry: ManifestEntry) -> ManifestEntry:
        speaker = spellings.setdefault(entry.speaker.lower(), entry.speaker)
        return entry if speaker == entry.speaker else replace(entry, speaker=speaker)

    return {part: list(map(respell_speaker, parts[part])) for part in _PART_ORDER if part in parts}


def _hold_out_dev(parts: _Parts, *, cross_validated: bool) -> _Parts:
    """Return dev, and the rest of the part that it is taken from."""
    test_speakers = {entry.speaker for entry in parts["test"] if entry.words}
    if "train" in parts:
        # Dev's speakers are new to the recognizer only if test's are.
        train_speakers = {entry.speaker for entry in parts["train"]}
        by_speaker = len(train_speakers) >= 5 and train_speakers.isdisjoint(test_speakers)
        by_speaker |= cross_validated and len(train_speakers) > 1
        source_part = "train"
        fraction = _DEV_FRACTION_OF_TRAIN
    else:
        by_speaker = len(test_speakers) >= 3
        source_part = "test"
        fraction = _DEV_FRACTION_OF_TEST

    def get_key(entry: ManifestEntry) -> str:
        return entry.speaker.lower() if by_speaker else entry.id

    entries = parts[source_part]
    shuffled_keys = create_rng(0, "dev").permutation(sorted({get_key(entry) for entry in entries if entry.words}))
    dev_keys = set(shuffled_keys[: max(1, round(fraction * len(shuffled_keys)))].tolist())
    return {
        source_part: [entry for entry in entries if get_key(entry) not in dev_keys],
        "dev": [entry for entry in entries if get_key(entry) in dev_keys],
    }


def find_audio_problems(parts: Mapping[str, Sequence[ManifestEntry]], rate: int) -> Iterator[str]:
    """Yield a message for each recording that is unusable at `rate` Hz, or that is a copy of another part's speech."""
    # Durations come first, so that a corpus past the limit is refused before it is decoded.
    usable_entries: _Parts = {part: [] for part in _PART_ORDER if part in parts}
    file_durations: dict[Path, float] = {}
    total_seconds = 0.0
    max_hours = MAX_HOURS if "train" in parts else MAX_TEST_ONLY_HOURS
    max_seconds = UTTERANCE_SECONDS[1] if "train" in parts else math.inf
    for part in usable_entries:
        for entry in parts[part]:
            try:
                if entry.path not in file_durations:
                    file_durations[entry.path] = probe_duration(entry.path)
                total_seconds += _compute_utterance_seconds(entry, file_durations[entry.path], max_seconds)
                usable_entries[part].append(entry)
            except InputError as error:
                yield f"{entry.origin}: {error}"
            if total_seconds > max_hours * 3600:
                yield f"{entry.origin}: here the corpus passes the limit of {max_hours} hours. List fewer recordings."
                return
    leak_detector = SpeechLeakDetector(rate, part_count=len(usable_entries))
    for part, entries in usable_entries.items():
        leak_detector.start_part(part)
        for entry in entries:
            try:
                samples = read_audio(entry.path, rate, span=entry.span, channel=entry.channel)
            except InputError as error:
                yield f"{entry.origin}: {error}"
                continue
            if entry.words and not (len(samples) and np.ptp(samples)):
                yield f"{entry.origin}: {entry.path} is silent. Replace it or leave it out."
            elif entry.words and (leak := leak_detector.check_utterance(entry, samples)):
                yield leak


def _compute_utterance_seconds(entry: ManifestEntry, file_seconds: float, max_seconds: float) -> float:
    start, end = entry.span
    if (end or start) > file_seconds + _MAX_OVERSHOOT_SECONDS:
        raise InputError(
            f"the span runs past the end of {entry.path}, at {file_seconds:.2f} s. Give its times in seconds "
            "within that file or, if the file is already cut, remove them."
        )
    seconds = min(end or file_seconds, file_seconds) - start
    if not UTTERANCE_SECONDS[0] <= round(seconds, 6) <= max_seconds:
        upper_limit = f"to {max_seconds} s. Split it, or leave" if max_seconds < math.inf else "s or more. Leave"
        raise InputError(
            f"{entry.path} gives {seconds:.3g} s, and an utterance must last "
            f"{UTTERANCE_SECONDS[0]} {upper_limit} it out."
        )
    return seconds
