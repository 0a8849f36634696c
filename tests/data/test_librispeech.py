import numpy as np
import soundfile

from noisetrack.data.librispeech import read_librispeech
from noisetrack.data.sources import LIBRISPEECH_AUDIO, LIBRISPEECH_RECORDINGS, LIBRISPEECH_TRANSCRIPTS


def test_parts_have_separate_speakers_and_their_own_transcripts(tmp_path):
    lines = []
    for recording in reversed(LIBRISPEECH_RECORDINGS):
        path = tmp_path / LIBRISPEECH_AUDIO.relative_path / recording
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, np.full(160, 0.1), 16000)
        lines.append(f'{path.stem}\tit\'s {path.stem}\t["rare"]\t["rare", "other"]\n')
    (tmp_path / LIBRISPEECH_TRANSCRIPTS.relative_path).write_text("".join(lines))
    train, dev, test = (list(read_librispeech(tmp_path, part, 8000)) for part in ("train", "dev", "test"))
    assert (len(train), len(dev), len(test)) == (0, 20, 80)
    assert not {utterance.speaker for utterance in dev} & {utterance.speaker for utterance in test}
    assert all(utterance.text == f"it's {utterance.id}" and len(utterance.samples) == 80 for utterance in dev + test)
