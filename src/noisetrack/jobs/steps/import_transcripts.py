"""Take an outside recognizer's transcripts of one condition."""

from pathlib import Path

from noisetrack._common.files import write_text
from noisetrack._common.source_file import SourceFile
from noisetrack.conditions.signature import is_same_audio
from noisetrack.data.kaldi_ids import encode_kaldi_id
from noisetrack.data.speech import SpeechSet
from noisetrack.errors import InputError
from noisetrack.jobs.condition_audio import read_signature
from noisetrack.jobs.hypotheses import RunMetrics, write_hypotheses
from noisetrack.scoring.transcripts import read_transcript_texts


def import_transcripts(
    *, speech: Path, mixtures: Path, hypotheses: Path, metrics: Path, transcripts: SourceFile, signature_directory: Path
) -> None:
    """`signature_directory` remembers, for each transcript file's content, the audio that it was first scored with."""
    utterances = SpeechSet(speech)
    ids = [encode_kaldi_id(utterance_id) for utterance_id in utterances.ids]
    path = transcripts.path
    texts = read_transcript_texts(path, expected_ids=ids)
    if extra_ids := texts.keys() - set(ids):
        raise InputError(
            f"{path} has ids that the study lacks: {len(extra_ids)}, such as '{min(extra_ids)}'. "
            "Transcribe what 'noisetrack export' writes."
        )
    if missing_ids := set(ids) - texts.keys():
        raise InputError(
            f"{path} lacks ids of the study: {len(missing_ids)}, such as '{min(missing_ids)}'. "
            "Give each a line; an id alone means no words."
        )

    signature = read_signature(mixtures)
    signature_path = signature_directory / f"{transcripts.digest[:16]}.txt"
    if not signature_path.exists():
        write_text(signature_path, signature)
    elif not is_same_audio(signature_path.read_text(encoding="utf-8"), signature):
        raise InputError(
            f"{path} was transcribed from other audio: the seed, the speech or a noise has changed since. "
            "Run the study without this method, export and transcribe again, and add the method again. "
            f"If the new audio gave the very same file, delete {signature_path}."
        )
    RunMetrics().write(metrics)
    write_hypotheses(hypotheses, utterances, [texts[utterance_id] for utterance_id in ids])
