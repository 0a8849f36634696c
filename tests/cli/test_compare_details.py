"""`compare` with new speakers, a manifest's columns, enhancers, `--by utterance` and `--confusions`."""

import shutil

import pandas as pd
import pytest
from simulated_results import write_counts, write_run

from noisetrack._common.spreadsheet import escape_formulas
from noisetrack.report.csv_files import write_csv
from noisetrack.report.markdown import render_wer_markdown
from noisetrack.scoring.results import Results

FORMATS = ["text", "csv", "markdown", "latex"]
REFERENCES = ["One two.", "=three", "None", "five"]
HYPOTHESES = {"cmn": ["one", "=three", "nine", "five"], "vts": ["ONE two", "=free | x", "", "five"]}
ERROR_COUNTS = {"cmn": [1, 0, 1, 0], "vts": [0, 2, 1, 0]}


@pytest.fixture
def speaker_run(tmp_path):
    utterances = write_run(tmp_path / "speakers", {"cmn": 0, "vts": 5}).assign(resampled="speaker")
    write_counts(tmp_path / "speakers", utterances)
    attributes = {
        "utterance": [f"u{index}" for index in range(120)],
        "accent": escape_formulas(["=north", "south", "south"] * 40),
        "rank": ["10", "9", "", "9"] * 30,
    }
    write_csv(tmp_path / "speakers/attributes.csv", pd.DataFrame(attributes)[::-1])
    return tmp_path / "speakers"


@pytest.fixture
def transcribed_run(tmp_path):
    utterances = write_run(tmp_path / "run", {"cmn": 0, "vts": 0}, noises=(), utterance_count=4)
    errors = [*ERROR_COUNTS["cmn"], *ERROR_COUNTS["vts"]]
    write_counts(tmp_path / "run", utterances.assign(words=[2, 1, 1, 1] * 2, substitutions=errors, insertions=0))
    for method, hypotheses in HYPOTHESES.items():
        directory = tmp_path / "run/conditions" / method / "clean/none"
        directory.mkdir(parents=True)
        columns = {"reference": escape_formulas(REFERENCES), "hypothesis": escape_formulas(hypotheses)}
        table = pd.DataFrame({"id": ["u0", "u1", "u2", "u3"]} | columns)
        table.to_csv(directory / "hypotheses.tsv", sep="\t", index=False)
    return tmp_path / "run"


def select_cells(output, *columns):
    return [tuple(row[column] for column in columns) for row in output.rows]


@pytest.mark.parametrize("style", FORMATS)
def test_every_format_names_resampled_unit(noisetrack, speaker_run, style):
    for options, unit in (([], "speaker"), (["--by", "speaker"], "utterance")):
        output = noisetrack("compare", speaker_run, "--format", style, *options)
        assert (f",{unit}\n" if style == "csv" else f"resample {unit}s") in output.out


def test_speaker_intervals_match_results(noisetrack, speaker_run):
    row = noisetrack("compare", speaker_run, "--format", "csv").rows[0]
    expected = Results.read(speaker_run).estimate_change("vts", "cmn")
    assert [float(row[f"change{suffix}"]) for suffix in ("", "_low", "_high")] == pytest.approx(expected, abs=0.006)


def test_paired_runs_resample_speakers_if_either_does(noisetrack, speaker_run, tmp_path):
    write_run(tmp_path / "other", {"cmn": 0, "vts": 5})
    output = noisetrack("compare", speaker_run, tmp_path / "other", "--by", "accent", "--format", "csv")
    assert set(select_cells(output, "accent", "resampled")) == {("'=north", "utterance"), ("south", "speaker")}
    assert {row["change"] for row in output.rows} == {"", "0.00"}


def test_by_column_matches_utterance_counts(noisetrack, speaker_run):
    table = pd.read_csv(speaker_run / "utterances.csv.gz").query("noise != 'clean' and speaker != 's0'")
    counts = table.groupby("method")[["words", "substitutions", "insertions"]].sum()
    expected = 100 * (counts["substitutions"] + counts["insertions"]) / counts["words"]
    rows = noisetrack("compare", speaker_run, "--by", "Accent", "--format", "csv").rows
    wers = {row["method"]: float(row["wer"]) for row in rows if row["accent"] == "south"}
    assert wers == pytest.approx(expected.to_dict(), abs=0.006)


def test_column_named_like_output_column_is_kept_apart(noisetrack, speaker_run):
    output = noisetrack("compare", speaker_run, "--by", "rank", "--format", "csv")
    assert select_cells(output, "manifest_rank", "rank")[::2] == [("9", "1"), ("10", "1"), ("(empty)", "1")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "acent"], "Did you mean 'accent'?"),
        (["--confusions"], "hypotheses.tsv, which does not exist"),
        (["--confusions", "0"], "1 or more"),
        (["--by", "utterance", "--method", "cmn"], "two methods or two runs"),
        (["--by", "utterance", "--confusions", "--format", "csv"], "one table"),
    ],
)
def test_invalid_options_are_rejected_with_cause(noisetrack, speaker_run, options, message):
    output = noisetrack("compare", speaker_run, *options)
    assert output.status != 0
    assert message in output.err


def test_enhanced_recognizer_is_compared_with_its_bare_form(noisetrack, tmp_path):
    gains = {"tiny": -22, "tiny+nr": -28, "base": -19, "base+nr": -5}
    write_run(tmp_path, gains, noises=())
    names = {"baseline": ["", "tiny", "", "base"], "enhancer": ["", "nr", "", "nr"]}
    write_csv(tmp_path / "methods.csv", pd.DataFrame({"method": list(gains), "is_upper_bound": False} | names))
    assert select_cells(noisetrack("compare", tmp_path, "--format", "csv"), "method", "baseline", "verdict") == [
        ("base+nr", "base", "better"),
        ("base", "base", "baseline"),
        ("tiny", "tiny", "baseline"),
        ("tiny+nr", "tiny", "worse"),
    ]
    assert "each bare recognizer" in noisetrack("compare", tmp_path).out
    assert "against base in" in noisetrack("compare", tmp_path, "--method", "base+nr").out
    assert "against tiny in" in noisetrack("compare", tmp_path, "--baseline", "tiny").out


def test_by_utterance_lists_changed_errors(noisetrack, transcribed_run):
    arguments = ["compare", transcribed_run, "--by", "utterance", "--format", "csv"]
    columns = ["utterance", "change", "reference", "baseline_hypothesis", "hypothesis"]
    assert select_cells(noisetrack(*arguments), *columns) == [
        ("u1", "2", "'=three", "'=three", "'=free | x"),
        ("u0", "-1", "One two.", "one", "ONE two"),
    ]
    shutil.rmtree(transcribed_run / "conditions")
    assert select_cells(noisetrack(*arguments), *columns) == [("u1", "2", "", "", ""), ("u0", "-1", "", "", "")]


def test_confusions_are_gained_and_lost(noisetrack, transcribed_run):
    output = noisetrack("compare", transcribed_run, "--confusions", "--format", "csv")
    cells = select_cells(output, "direction", "reference", "hypothesis", "change")
    assert ("gained", "none", "", "1") in cells
    assert cells[-2:] == [("lost", "none", "nine", "-1"), ("lost", "two", "", "-1")]
    assert sum(int(change) for *_, change in cells) == sum(ERROR_COUNTS["vts"]) - sum(ERROR_COUNTS["cmn"])
    assert "disagree" not in output.err


def test_confusions_warn_if_hypotheses_changed(noisetrack, transcribed_run):
    path = transcribed_run / "conditions/vts/clean/none/hypotheses.tsv"
    path.write_text(path.read_text().replace("ONE", "won"))
    assert "disagree with its WER in 1 transcript:" in noisetrack("compare", transcribed_run, "--confusions").out


@pytest.mark.parametrize("style", ["text", "markdown", "latex"])
def test_changes_between_runs_print_in_every_format(noisetrack, transcribed_run, tmp_path, style):
    copy = shutil.copytree(transcribed_run, tmp_path / "copy")
    options = ["--by", "utterance", "--confusions", "--format", style]
    assert "0 with more, and 4 with as many" in noisetrack("compare", transcribed_run, copy, *options).out
    output = noisetrack("compare", transcribed_run, copy, "--baseline", "cmn", *options).out
    assert "vts in copy against cmn in run" in output
    assert "ONE two" in output


def test_markdown_shows_only_nonzero_faults(speaker_run):
    rows = [("vts", "hum", "0", "looped_utterances", 3), ("cmn", "hum", "0", "words_without_speech", 0)]
    diagnostics = pd.DataFrame(rows, columns=["method", "noise", "snr", "measure", "mean"])
    arguments = (Results.read(speaker_run), "Caption", {"cmn": [], "vts": []}, [])
    markdown = render_wer_markdown(*arguments, diagnostics=diagnostics)
    assert markdown.endswith("---: |\n| vts | hum | 0 | 3 | 0 |\n")
    assert "resample the 3 speakers" in markdown
    assert "Looped" not in render_wer_markdown(*arguments, diagnostics=diagnostics[1:])
