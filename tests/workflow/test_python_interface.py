"""`noisetrack.load` on a finished study."""

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from small_study import WER

import noisetrack
from noisetrack.cli.main import main
from noisetrack.data.speech import SpeechSet


@pytest.mark.parametrize("method", ["cmn", "filter"])
@pytest.mark.parametrize("condition", ["clean/none", "fan/5"])
def test_transcribe_all_reproduces_the_study_on_its_export(finished_study, tmp_path, method, condition):
    main(["export", str(finished_study.results), str(tmp_path)])
    manifest = pd.read_csv(tmp_path / condition / "manifest.csv")
    path = finished_study.results / "conditions" / method / condition / "hypotheses.tsv"
    expected = pd.read_csv(path, sep="\t", keep_default_na=False).hypothesis
    system = noisetrack.load(finished_study.results, method, noise=condition.partition("/")[0])
    for speaker, rows in manifest.groupby("speaker"):
        clips = [soundfile.read(tmp_path / condition / name)[0] for name in rows.path]
        assert system.transcribe_all(clips, 8000, speaker=speaker) == list(expected[rows.index])


def test_moved_study_transcribes_audio_at_any_level_and_rate(study):
    system = noisetrack.load(study.results, "filter", noise="fan")
    speech = SpeechSet(study.results / "speech/test.npz")
    clips = [soxr.resample(100 * speech.read_samples(index), 8000, 22050) for index in range(len(speech))]
    assert np.mean(np.array(system.transcribe_all(clips, 22050)) == speech.texts) >= 0.9
    with pytest.raises(noisetrack.InputError, match="Did you mean 'fan'"):
        noisetrack.load(study.results, "filter", noise="fun")


def test_enhance_uses_the_studys_speech_prior(finished_study, rng):
    clean = np.pad(SpeechSet(finished_study.results / "speech/test.npz").read_samples(0), 4000)
    noisy = clean + 0.01 * rng.standard_normal(len(clean))
    enhanced = noisetrack.enhance(noisy, 8000, study=finished_study.results)
    assert np.std(enhanced - clean) < 0.007
    assert not np.allclose(enhanced, noisetrack.enhance(noisy, 8000))


def test_load_refuses_code_that_was_edited_after_the_run(study):
    (study.inputs / "bands.py").write_text("def select_bands(log_mel):\n    return log_mel[:, 0:16]")
    study.configure(methods=[{"name": "bands", "like": "cmn", "features": "bands.py:select_bands"}])
    study.run(WER, "results/small/systems.json")
    assert noisetrack.load(study.results, "bands", noise="clean")
    study.replace_text("bands.py", "0:16", "16:32")
    with pytest.raises(noisetrack.InputError, match=r"has changed.*Run the study again"):
        noisetrack.load(study.results, "bands", noise="clean")
