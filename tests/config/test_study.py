from pathlib import Path

import numpy as np
import pytest
import soundfile

from noisetrack.conditions.labels import format_snr
from noisetrack.config.catalogue import load_shipped_methods
from noisetrack.config.loading import load_study
from noisetrack.config.yaml_files import restore_scalar_types
from noisetrack.errors import InputError

SHIPPED = sorted((Path(__file__).parents[2] / "config").glob("*.yaml"))
DENOISED = "pretrained: [{name: echo, command: [cat, '{list}']}]\nenhancers: [denoise]"
MULTIPLYING_ALIASES = "snrs:\n- &a0 [5]\n" + "".join(f"- &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.fixture
def load_text(tmp_path):
    def load_text(text, encoding="utf-8", **overrides):
        (tmp_path / "cabin.yaml").write_text(text, encoding=encoding)
        return load_study([tmp_path / "cabin.yaml"], overrides)

    return load_text


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_shipped_studies_load(path):
    # A hub model requires the network and the pretrained extra.
    overrides = {"pretrained": [{"name": "echo", "command": ["cat", "{list}"]}]} if "openai" in path.read_text() else {}
    assert load_study([path], overrides).methods


def test_paper_study_lists_every_shipped_method():
    assert set(load_shipped_methods()) <= load_study([SHIPPED[0].with_name("paper.yaml")]).methods.keys()


@pytest.mark.parametrize(
    "text",
    [
        "Corpus: FSDD\nSNRs: [5 dB, -2.5dB]\nMethods: [CMN, Vts]\nnoises: [Traffic]",
        "\ufeff# title\r\n\r\ncorpus: fsdd\r\nsnrs: -2.5, 5.0, 5\r\nmethods: cmn vts\r\nnoises: traffic\r\nseed:\r\n",
        "corpus: ' fsdd '\nsnrs: ['\u22122.5', 5e0]\nmethods: [{name: cmn}, vts, cmn]\nnoises: [{name: TRAFFIC}]",
    ],
)
def test_loosely_typed_study_equals_the_canonical_one(load_text, text):
    clean = load_text("corpus: fsdd\nsnrs: [-2.5, 5]\nmethods: [cmn, vts]\nnoises: [traffic]")
    typed = load_text(text)
    assert (typed.methods, typed.noises, typed.settings.snrs) == (clean.methods, clean.noises, (-2.5, 5))
    assert (typed.name, typed.settings.corpus, typed.settings.seed) == ("cabin", "fsdd", 1)


def test_values_have_yaml_1_2_types(load_text):
    settings = load_text("seed: 010\nextra: {floor: 1e-3, language: no}\nrecognizer: {lda: no}").settings
    assert settings.seed == 10
    assert settings.extra == {"floor": 0.001, "language": "no"}


def test_names_may_be_in_any_script(load_text):
    study = load_text("noises: [{name: 地下鉄, like: subway}]\nmethods: [{name: हिंदी, like: cmn}]")
    assert study.tested_noises == ["地下鉄"]
    assert list(study.methods) == ["हिंदी"]


def test_directory_of_noise_files_stands_for_its_files(load_text, tmp_path):
    (tmp_path / "noises").mkdir()
    for name in ("b.wav", "a.flac"):
        soundfile.write(tmp_path / "noises" / name, np.ones(8000 * 50), 8000)
    (noise,) = load_text("noises: [{name: own, files: [noises]}]").settings.noises
    assert [path.name for path in noise.files] == ["a.flac", "b.wav"]


def test_each_snr_has_one_spelling():
    assert [format_snr(snr) for snr in (10.0, -0.0, -2.5, None)] == ["10", "0", "-2.5", "none"]


def test_paths_are_relative_to_the_file_and_overrides_to_the_working_directory(load_text, tmp_path):
    assert load_text("data_dir: d").settings.data_dir == tmp_path / "d"
    assert load_text("data_dir: d", data_dir="e").settings.data_dir == Path.cwd() / "e"


def test_like_inherits_settings(load_text):
    methods = load_text("methods: [pf-ar1, {name: Big, like: pf-ar1, compensate: {particles: 200}}]").methods
    assert vars(methods["Big"].config.compensate) == vars(methods["pf-ar1"].config.compensate) | {"particles": 200}


def test_command_line_strings_are_converted(load_text):
    entry = {"name": "x", "like": "pf-exact-ar1", "compensate": {"guided": "false", "innovation_scale": "1e-1"}}
    stage = load_text("seed: 1", methods=[entry]).methods["x"].config.compensate
    assert (stage.guided, stage.innovation_scale) == (False, 0.1)


def test_command_line_values_regain_their_types():
    entry = {"stationary": "false", "input_weight": "0.3", "name": "no", "command": ["run", "05"]}
    expected = entry | {"stationary": False, "input_weight": 0.3}
    assert restore_scalar_types({"enhancers": [entry]}) == {"enhancers": [expected]}


def test_program_declares_its_resources(load_text):
    study = load_text("pretrained: [{name: echo, command: [cat, '{list}'], resources: {memory_mb: 6000}}]")
    assert study.recognizers["echo"].recognizer.resources.memory_mb == 6000


def test_settings_without_algorithm_go_to_the_matching_adapter(load_text):
    adapters = (
        load_text("methods: [{name: x, like: tracked-adaptive, adapt: {tracker: none}}]").methods["x"].config.adapt
    )
    assert (len(adapters), adapters[1].tracker) == (4, "none")


def test_enrollment_uses_the_tested_front_end(load_text):
    config = (
        load_text("methods: [{name: x, like: vts, adapt: {algorithm: mllr, supervised: true}}]", corpus="fsdd")
        .methods["x"]
        .config
    )
    assert config.truncate_before(config.adapt[0].trainables[0]).compensate == config.compensate
    assert config.truncate_before(config.train).compensate is None


def test_plus_joins_methods(load_text):
    methods = load_text("methods: [pmc+mllr, vts+noisy-training, {name: x, like: pmc, adapt: [pmc, mllr]}]").methods
    assert methods["pmc+mllr"].config == methods["x"].config
    assert methods["vts+noisy-training"].config.compensate
    assert methods["vts+noisy-training"].requirements == ["noisy training"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("metods: [cmn]", "unknown key 'metods'. Did you mean 'methods'"),
        ("methods: [pf-arl]", "unknown method 'pf-arl'. Did you mean 'pf-ar"),
        ("noises: [trafic]", r"noises\[0\]: unknown noise 'trafic'. Did you mean 'traffic'"),
        ("corpus: fsd", "corpus: .*Did you mean 'fsdd'"),
        ("snrs: [0, loud]", r"snrs\[1\]: .*number.*'loud'"),
        ("snrs: [.nan]", r"snrs\[0\]"),
        ("snrs: []", "snrs: .*at least 1"),
        ("snrs: 0,5 2,5", "snrs: .*decimal point"),
        ("snrs: [5]\nsnrs: [0]", 'line 2: .*duplicate key "snrs"'),
        ("methods:\n\t- cmn", "line 2: .*Indent with spaces"),
        ("", "holds no settings"),
        ("study: published", "reserved"),
        ("study: ../elsewhere", "study: .*cannot name a directory"),
        ("front_end: {rate: 8000, band: [300, 7000]}", "front_end: band"),
        ("methods: [{name: x, like: pf-ar1, compensate: {particle: 9}}]", "x.compensate: .*Did you mean 'particles'"),
        ("methods: [{name: x, like: pf-ar1, compensate: {particles: 0}}]", "x.compensate.particles: .*1, not 0"),
        ("methods: [{name: x, compensate: {particles: 9}}]", "Add 'algorithm: NAME'"),
        ("methods: [{name: x, compensate: mllr}]", "Put it under 'adapt'"),
        ("methods: [{name: vts, like: cmn}]", "is a shipped method"),
        ("methods: [{name: a, like: b}, {name: b, like: a}]", "built on itself"),
        ("methods: [{name: x, like: pmc, features: rasta}]", "RASTA and PLP features do not"),
        ("methods: [{name: x, like: cmn, adapt: pmc}]", "neither normalized nor mapped"),
        ("methods: [vts+plp]", "PLP starts from the power spectrum"),
        ("methods: [mllr+pmc]", "Put it first"),
        ("methods: [vts+pf-ar1]", "two parts set the 'compensate' stage"),
        ("methods: [{name: x, train: {train_noises: [cabin]}}]", "unknown noise 'cabin'"),
        ("noises: [{name: a, files: [gone.wav]}]", r"gone\.wav does not exist"),
        ("noises: [{name: a, files: short.wav}]", r"short\.wav is too short.*lower train_seconds"),
        ("methods: [{name: x, combine: [cmn, vts]}]", "three or more"),
        ("methods: [rasta+cmn]", "equals one of its parts"),
        ("recognizer: {units: phones}", "lexicon"),
        ("methods: [{name: x, like: cmn, train: none}]", "requires a recognizer"),
        ("methods: [{name: x, like: mllr, adapt: {supervised: true}}]", "no test speaker"),
        ("corpus: an4\ntest_strings: {before: [0, 0]}", "test_strings: only takes of digits"),
        ("seeds: [3]", r"at least 2 values, got \[3\]"),
        ("scoring: {normalizer: englsh}", "Did you mean 'english'"),
        ("methods: [{name: x, like: pf-ar1, compensate: {noise_seconds: 600}}]", "600 s exceeds the 60 s"),
        ("methods: [{name: x, like: pf-ar1, compensate: {candidates: 999}}]", "exceeds gaussians=256"),
        ("methods: [{name: x, like: cmn, train: {train_snrs: [5]}}]", "requires train_noises"),
        ("noises: [{name: music, learn_seconds: 90}]", "90 s exceeds the 60 s"),
        pytest.param("snrs: " + "[" * 5000 + "]" * 5000, "nesting exceeds", id="deep nesting"),
        ("snrs: &a [1, *a]", "aliases expand"),
        pytest.param(MULTIPLYING_ALIASES, "aliases expand", id="multiplying aliases"),
        ("methods: [tracked+dnn-hmm]", "discard the adapter before it"),
        ("methods: [{name: x, like: tracked, adapt: {shortlst: 8}}]", "Did you mean 'shortlist'"),
        ("corpus: {train: ~nobody-at-all/a.csv, test: b.csv}", "a.csv"),
        (f"corpus: librispeech\n{DENOISED}\nnoises: [{{name: babble, train_seconds: 30}}]", "was trained on"),
        ("noises: [clean]", "reserved"),
        ("noises: [music, Music]", "given twice"),
    ],
)
def test_invalid_study_error_names_file_key_and_remedy(load_text, tmp_path, text, message):
    soundfile.write(tmp_path / "short.wav", np.ones(8000), 8000)
    with pytest.raises(InputError, match=f"cabin.yaml.*{message}"):
        load_text(text)
