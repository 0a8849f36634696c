"""The export and the report of a study with unusual names, at 16 kHz, on dev."""

import base64
import html
import io
import re
import shutil
import signal
import sys

import kaldiio
import numpy as np
import pandas as pd
import pytest
import soundfile
import synthetic_data
from small_study import FILTER, NOISE, REPOSITORY, SmallStudy
from tone_study import RECOGNIZER, create_tone_study

from noisetrack.cli.exported_set import ExportedSet
from noisetrack.cli.main import main
from noisetrack.config.loading import load_study
from noisetrack.data.custom_corpus import read_corpus
from noisetrack.data.kaldi_ids import encode_kaldi_id
from noisetrack.features.spectrum import FrontEnd
from noisetrack.jobs.description import describe_private_settings, describe_study
from noisetrack.jobs.examples import attenuate_to_spectrum
from noisetrack.jobs.stored_study import StoredStudy
from noisetrack.pipeline.noise_estimates import prepare_method_noise_estimation
from noisetrack.report.rendering import dump_yaml

RATE = 16000
IDS = ["../up one", "=1+1", "Case", "case", "<b>é", "x" * 300]
VOTE = {"name": "a_vote", "combine": ["cmn"] * 3, "summary": "<script>alert(1)</script>"}
SMALL_TRACKED = {"name": "tracker", "like": "tracked", "adapt": {"gaussians": 16}}


@pytest.fixture(scope="module")
def dev_study(tmp_path_factory):
    study = SmallStudy.create(tmp_path_factory.mktemp("my study"))
    manifest = pd.read_csv(study.inputs / "dev.csv")
    manifest.iloc[::3][: len(IDS)].assign(id=IDS).to_csv(study.inputs / "dev.csv", index=False)
    study.configure(
        split="dev",
        front_end={"rate": RATE, "band": [100, 3800]},
        snrs=[-20, 10],
        seeds=[1, 2],
        noises=[NOISE | {"name": "my_fan"}],
        methods=["cmn", VOTE, FILTER, SMALL_TRACKED],
    )
    study.run()
    return study


@pytest.fixture
def results(dev_study):
    return dev_study.results / "dev"


def open_audio(results, snr):
    return next(stored for stored in StoredStudy(results).conditions if stored.condition.snr == snr).open()


def export(results, target, *options):
    return main(["export", str(results), str(target), *options])


def list_sets(target):
    return {path.parent.relative_to(target).as_posix() for path in target.rglob("manifest.csv")}


def test_exported_audio_is_the_studys_and_does_not_clip(results, tmp_path, capsys):
    export(results, tmp_path)
    assert list_sets(tmp_path) == {"clean/none", "my_fan/-20", "my_fan/10"}
    assert "would have clipped" in capsys.readouterr().err
    for snr in (-20, 10):
        manifest = pd.read_csv(tmp_path / f"my_fan/{snr}/manifest.csv")
        audio = open_audio(results, snr)
        assert (manifest.gain_db < 0).any() == (snr == -20)
        for index, row in manifest.iterrows():
            samples, rate = soundfile.read(tmp_path / f"my_fan/{snr}" / row.path)
            assert rate == RATE
            np.testing.assert_allclose(samples, 10 ** (row.gain_db / 20) * audio.read_samples(index), atol=2e-5)


def test_unusual_ids_give_a_sorted_kaldi_directory_and_a_safe_manifest(results, tmp_path):
    export(results, tmp_path, "--noise", "clean")
    directory = tmp_path / "clean/none"
    corpus = read_corpus({"train": directory / "manifest.csv", "dev": directory, "test": directory})
    entries = corpus.parts["test"]
    assert corpus.problems == []
    assert [entry.id.encode() for entry in entries] == sorted(encode_kaldi_id(name).encode() for name in IDS)
    assert {entry.path for entry in entries} == set((directory / "audio").iterdir())
    assert len({entry.path.name.lower() for entry in entries}) == len(IDS)
    speakers = [line.split()[1] for line in (directory / "utt2spk").read_text().splitlines()]
    assert speakers == sorted(speakers)
    assert pd.read_csv(directory / "manifest.csv").id[1] == "'=1+1"


def test_kaldiio_reads_the_methods_features(results, tmp_path):
    export(results, tmp_path / "a b", "--noise", "MY_FAN", "--snr", "10.0 dB,10", "--features", "CMN")
    assert list_sets(tmp_path / "a b") == {"my_fan/10", "_train"}
    directory = tmp_path / "a b/my_fan/10/features/cmn"
    features = kaldiio.load_scp(str(directory / "feats.scp"))
    log_mel = kaldiio.load_scp(str(directory / "log_mel.scp"))
    pipeline, _ = StoredStudy(results).load_recognizer("cmn", "my_fan")
    audio = open_audio(results, 10)
    for index, name in enumerate(IDS):
        (expected,) = pipeline.extract_features([audio.read_recording(index)])
        np.testing.assert_array_equal(features[encode_kaldi_id(name)], expected.features)
        np.testing.assert_array_equal(log_mel[encode_kaldi_id(name)], expected.log_mel)
    assert len(kaldiio.load_scp(str(tmp_path / "a b/_train/features/cmn/feats.scp"))) == 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--noise", "my_fun"], "Did you mean 'my_fan'"),
        (["--snr", "5"], "Choose from -20, 10"),
        (["--snr", "loud"], "has no SNR 'loud'"),
        (["--features", "a_vote"], "votes"),
    ],
)
def test_invalid_option_writes_nothing(results, tmp_path, capsys, options, message):
    assert export(results, tmp_path / "out", *options) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_existing_files_are_never_overwritten(results, tmp_path):
    (tmp_path / "clean").write_text("mine")
    assert export(results, tmp_path) == export(results, tmp_path / "clean") == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_terminated_export_leaves_nothing(results, tmp_path, monkeypatch):
    monkeypatch.setattr(ExportedSet, "write_features", lambda *_: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit):
        export(results, tmp_path, "--features", "cmn")
    assert list(tmp_path.iterdir()) == []


def test_changed_mixtures_are_not_exported(dev_study, tmp_path, capsys):
    study = dev_study.copy_to(tmp_path / "copy")
    shutil.copy(study.results / "mixtures/dev/my_fan/0.npz", study.results / "mixtures/dev/my_fan/10.npz")
    assert export(study.results / "dev", tmp_path / "out") == 2
    assert "10.npz is missing or has changed" in capsys.readouterr().err


def list_embedded_files(page, media_type):
    return [base64.b64decode(data) for data in re.findall(f'"data:{media_type};base64,([^"]*)"', page)]


@pytest.mark.parametrize("name", ["report.html", "examples.html"])
def test_page_is_self_contained_and_names_no_directory(dev_study, results, name):
    page = (results / name).read_text()
    links = re.findall(r'(?:src|href)="([^"]*)', page)
    assert all(link.startswith(("data:", "#", "report.html", "examples.html")) for link in links)
    assert str(dev_study.directory.parent) not in page


def test_report_has_what_repeats_the_study(results):
    page = (results / "report.html").read_text()
    for text in ("dev split", "Over 2 seeds", "noisetrack run ./small.yaml", "word_penalty", "numpy"):
        assert text in page


def read_page_text(path):
    return html.unescape(re.sub(r'"data:image/png[^"]*"', "", path.read_text()))


def test_only_examples_page_identifies_the_speech(dev_study, results):
    manifest = pd.read_csv(dev_study.inputs / "dev.csv")
    report = read_page_text(results / "report.html")
    examples = read_page_text(results / "examples.html")
    for private_texts in (
        ["audio/wav"],
        ["my fan.flac"],
        ["dev.csv"],
        IDS[:2] + IDS[4:],
        manifest.speaker,
        manifest.text,
    ):
        pattern = re.compile("|".join(rf"(?<!\w){re.escape(text)}(?!\w)" for text in private_texts))
        assert pattern.search(examples)
        assert not pattern.search(report)


def test_worst_utterances_have_the_most_errors_marked_in_text(results):
    utterances = pd.read_csv(results / "utterances.csv.gz").query("method == 'cmn'")
    errors = utterances[["substitutions", "deletions", "insertions"]].sum(axis=1).groupby(utterances.utterance).max()
    section = (results / "examples.html").read_text().partition("<summary><b>cmn</b>")[2].partition("</table>")[0]
    marked_counts = [len(re.findall(r"\[[SDI]: ", row)) for row in section.split("<tr>")[2:]]
    assert marked_counts == errors[errors > 0].nlargest(5).tolist() != []


def test_shown_settings_load_as_the_same_study(tmp_path):
    study = load_study([REPOSITORY / "config/config.yaml"], {"methods": ["cmn", FILTER], "snrs": [2.5]})
    (tmp_path / "builtin.yaml").write_text(dump_yaml(describe_study(study).raw_settings))
    repeated_study = load_study([tmp_path / "builtin.yaml"])
    assert (repeated_study.methods, repeated_study.conditions) == (study.methods, study.conditions)


def test_description_of_pretrained_study_defines_enhancers_and_omits_speakers(tmp_path):
    enhancers = ["denoise", {"name": "own", "command": [sys.executable, "--profile=s3", "{input}", "{output}"]}]
    study = create_tone_study(tmp_path, pretrained=[RECOGNIZER | {"prompt": "low high"}], enhancers=enhancers)
    study.replace_text("calls.csv", ",s3", ",Ida")
    study.replace_text("small.yaml", "=s3", "=ida")
    description = describe_study(load_study([study.inputs / "small.yaml"]))
    assert "denoiser" in description.enhancers["denoise"]
    assert description.enhancers["own"] == "An outside program"
    assert not re.search(r"=ida|low high|calls\.csv|hum\.wav|/python", repr(description))


def test_description_omits_unseen_speakers():
    study = load_study([REPOSITORY / "config/config.yaml"], {"corpus": "fsdd", "unseen_speakers": ["theo"]})
    assert "theo" not in repr(describe_study(study))
    assert describe_private_settings(study)["unseen_speakers"] == ["theo"]


def test_report_escapes_names(results):
    page = (results / "report.html").read_text()
    assert page.count("<script>") == 1
    assert "&lt;script&gt;alert(1)" in page


def test_example_sounds_add_up_and_the_compensated_one_is_cleaner(results):
    sounds = list_embedded_files((results / "examples.html").read_text(), "audio/wav")
    clean, noisy, compensated, noise = (soundfile.read(io.BytesIO(wav))[0] for wav in sounds)
    np.testing.assert_allclose(clean + noise, noisy, atol=1e-4)
    assert np.var(compensated - clean) < 0.8 * np.var(noise)


def test_description_credits_learned_noises_and_omits_directories(dev_study, tmp_path):
    (tmp_path / "mine.py").write_text("def copy_samples(samples):\n    return samples\n")
    method = {"name": "mine", "like": "multi-condition", "enhance": f"{tmp_path}/mine.py:copy_samples"}
    description = describe_study(load_study([dev_study.inputs / "small.yaml"], {"methods": [method, "matched"]}))
    assert "Kevin MacLeod" in {subject: terms for subject, _, terms in description.credits}["Noise: music"]
    assert description.upper_bounds == ["matched"]
    assert description.methods["mine"].stages["enhance"] == {"algorithm": "mine.py:copy_samples"}
    assert tmp_path.parent.name not in repr(description)


@pytest.mark.parametrize("method", ["filter", "tracker"])
def test_example_track_follows_the_true_noise(results, method):
    pipeline, context = StoredStudy(results).load_recognizer(method, "my_fan")
    audio = open_audio(results, 10)
    true_levels = []
    tracked_levels = []
    for index in range(len(IDS)):
        recording = audio.read_recording(index, with_true_noise=True)
        true_levels.extend(context.front_end.log_mel(recording.true_noise).mean(axis=1))
        tracked_levels.extend(prepare_method_noise_estimation(pipeline.config, context)(recording).mean(axis=1))
    assert abs(np.mean(true_levels) - np.mean(tracked_levels)) < 0.5
    assert np.corrcoef(true_levels, tracked_levels)[0, 1] > 0.8


def test_attenuating_to_a_quarter_of_the_power_halves_the_audio(rng):
    front_end = FrontEnd()
    noisy = synthetic_data.generate_bursts(rng)
    attenuated = attenuate_to_spectrum(noisy, front_end.log_mel(noisy) - np.log(4), front_end)
    np.testing.assert_allclose(attenuated, noisy / 2, atol=1e-5)
