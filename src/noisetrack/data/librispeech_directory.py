"""Read directories in LibriSpeech's layout: SPEAKER-CHAPTER-N.flac files beside a SPEAKER-CHAPTER.trans.txt."""

from pathlib import Path

from noisetrack.data.audio import list_audio_files
from noisetrack.data.kaldi import KeyedLine, read_keyed_lines
from noisetrack.data.manifest_entry import DEFAULT_NORMALIZER, Manifest
from noisetrack.text.files import normalize_label
from noisetrack.text.normalizers import TextNormalizer


def list_transcript_files(directory: Path) -> list[Path]:
    """Return the sorted *.trans.txt files under `directory`, without the hidden copies that macOS makes."""
    return sorted(directory.rglob("[!.]*.trans.txt", recurse_symlinks=True))


def read_librispeech_directory(directory: Path, *, normalizer: TextNormalizer = DEFAULT_NORMALIZER) -> Manifest:
    """Read all utterances under `directory`, which may be a subset, a speaker or a chapter."""
    manifest = Manifest(normalizer)
    transcripts: dict[tuple[Path, str], KeyedLine] = {}
    for transcript_path in list_transcript_files(directory):
        for utterance_id, line in read_keyed_lines(transcript_path, manifest.problems).items():
            transcripts[transcript_path.parent, utterance_id] = line
    audio_paths: dict[tuple[Path, str], Path] = {}
    for path in list_audio_files(directory):
        audio_paths.setdefault((path.parent, normalize_label(path.stem)), path)
    for key, path in audio_paths.items():
        if key not in transcripts:
            manifest.problems.append(f"{path} has no line in a .trans.txt file beside it. Add one, or move the file.")
    for (chapter, utterance_id), line in transcripts.items():
        manifest.add_entry(
            utterance_id,
            speaker=utterance_id.partition("-")[0],
            text=line.value,
            path=audio_paths.get((chapter, utterance_id), chapter / f"{utterance_id}.flac"),
            origin=line.origin,
        )
    return manifest
