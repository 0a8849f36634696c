import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from simulated_results import create_signature, write_counts, write_run

from noisetrack._common.spreadsheet import escape_formulas
from noisetrack.scoring.results import Results

GAINS = {"cmn": 0, "vts": 5, "twin": 0, "worse": -3}
PUBLISHED_DIRECTORY = Path(__file__).parents[2] / "results/published"


@pytest.fixture(scope="module")
def runs_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("results")
    write_run(directory / "paper", GAINS)
    write_run(directory / "mine", {"CMN": 0, "vts": 0, "new": 8}, noises=("hum", "cabin"), snrs=(5, 10, 15))
    write_run(directory / "other", GAINS, seed=1)
    write_run(directory / "tiny", GAINS, utterance_count=6)
    return directory


@pytest.fixture
def run_compare(noisetrack, runs_directory, monkeypatch):
    monkeypatch.chdir(runs_directory)
    return lambda *arguments: noisetrack("compare", "--format", "csv", *arguments)


@pytest.fixture
def copied_run(runs_directory, tmp_path):
    return shutil.copytree(runs_directory / "paper", tmp_path / "paper")


def index_by_method(output, *, run=None):
    return {row["method"]: row for row in output.rows if run in (None, row["run"])}


def get_cells(row, *columns):
    return [row[column] for column in columns]


def compute_interval_width(row):
    return float(row["change_high"]) - float(row["change_low"])


def compute_pooled_wer(table):
    return 100 * table[["substitutions", "deletions", "insertions"]].to_numpy().sum() / table["words"].sum()


def test_single_run_is_ranked_with_verdicts(run_compare, runs_directory):
    rows = index_by_method(run_compare("paper"))
    table = pd.read_csv(runs_directory / "paper/wer.csv").query("noise != 'clean'")
    wers = {method: compute_pooled_wer(method_rows) for method, method_rows in table.groupby("method")}
    assert list(rows) == sorted(wers, key=wers.get)
    assert [rows[method]["verdict"] for method in GAINS] == ["baseline", "better", "unclear", "worse"]
    vts = rows["vts"]
    expected = [wers["vts"], wers["vts"] - wers["cmn"], 100 * (wers["vts"] / wers["cmn"] - 1)]
    assert list(map(float, get_cells(vts, "wer", "change", "relative"))) == pytest.approx(expected, abs=0.006)
    assert float(vts["gain_db_low"]) < GAINS["vts"] < float(vts["gain_db_high"])
    assert get_cells(vts, "rank", "paired", "real_time_factor") == ["1", "yes", "0.0125"]
    assert run_compare("paper/wer.csv") == run_compare("paper")


def test_filters_keep_baseline_and_reduce_correction(run_compare, runs_directory):
    filters = ["--noise", "HUM", "--snr", "0,5.0"]
    rows = index_by_method(run_compare("paper", "--baseline", "worse", "--method", "vts", *filters))
    table = pd.read_csv(runs_directory / "paper/wer.csv").query("method == 'vts' and noise == 'hum' and snr < 10")
    assert list(rows) == ["vts", "worse"]
    assert float(rows["vts"]["wer"]) == pytest.approx(compute_pooled_wer(table), abs=0.006)
    all_rows = index_by_method(run_compare("paper", "--baseline", "worse", *filters))
    width_ratio = compute_interval_width(all_rows["vts"]) / compute_interval_width(rows["vts"])
    assert width_ratio == pytest.approx(2.428 / 1.980, abs=0.005)  # Student's t with 119 degrees of freedom.


def test_duplicated_condition_does_not_narrow_intervals(run_compare, copied_run):
    utterances = Results.read(copied_run).utterances.query("noise == 'hum'")
    write_counts(copied_run, pd.concat([utterances.assign(noise=noise) for noise in ("hum", "b", "c")]))
    assert run_compare(copied_run).rows == run_compare("paper", "--noise", "hum").rows


def test_by_condition_matches_wer_csv(run_compare, runs_directory):
    table = pd.read_csv(runs_directory / "paper/wer.csv", dtype=str, keep_default_na=False)
    expected = [
        [row.method, f"{row.noise}/{row.snr}".rstrip("/"), row.wer, row.ci_low, row.ci_high]
        for row in table.itertuples()
    ]
    rows = run_compare("paper", "--by", "condition").rows
    assert sorted(get_cells(row, "method", "condition", "wer", "wer_low", "wer_high") for row in rows) == sorted(
        expected
    )


def test_by_speaker_matches_utterance_counts(run_compare, runs_directory):
    table = pd.read_csv(runs_directory / "paper/utterances.csv.gz").query("noise != 'clean'")
    expected = {key: compute_pooled_wer(rows) for key, rows in table.groupby(["speaker", "method"])}
    wers = {(row["speaker"], row["method"]): float(row["wer"]) for row in run_compare("paper", "--by", "speaker").rows}
    assert wers == pytest.approx(expected, abs=0.006)


def test_names_are_shown_as_typed(run_compare, tmp_path):
    speakers = {"s0": "'t Hooft", "s1": "-01", "s2": "हिंदी"}
    utterances = write_run(tmp_path, {"007": 0, "1e3": 1}, noises=["NA", "地下鉄"], utterance_count=30)
    write_counts(tmp_path, utterances.assign(speaker=escape_formulas(utterances["speaker"].map(speakers))))
    options = ["--by", "speaker", "--noise", "NA", "地下鉄"]
    rows = run_compare(tmp_path, *options).rows
    assert {row["speaker"] for row in rows} == {"'t Hooft", "'-01", "हिंदी"}
    assert {row["method"] for row in rows} == {"007", "1e3"}
    text = run_compare(tmp_path, *options, "--format", "text").out
    assert all(f"\n{speaker} " in text for speaker in speakers.values())


def test_insertions_in_clips_without_speech_count(run_compare, tmp_path):
    utterances = write_run(tmp_path, {"cmn": 0, "new": 0}, noises=["hum"], snrs=[0], utterance_count=60)
    is_silent = utterances["speaker"] == "s0"
    insertions = (is_silent & (utterances["method"] == "new")).astype(int)
    write_counts(tmp_path, utterances.assign(words=np.where(is_silent, 0, 5), substitutions=0, insertions=insertions))
    assert get_cells(index_by_method(run_compare(tmp_path))["new"], "wer", "verdict") == ["10.00", "worse"]
    output = run_compare(tmp_path, "--by", "speaker")
    assert {row["speaker"] for row in output.rows} == {"s1", "s2"}
    assert "no reference words of them: s0" in output.err


def test_runs_are_compared_on_shared_conditions(run_compare):
    output = run_compare("paper", "mine")
    rows = index_by_method(output, run="mine")
    assert {name: row["verdict"] for name, row in rows.items()} == {"cmn": "unclear", "vts": "worse", "new": "untested"}
    assert rows["vts"]["paired"] == "yes"
    assert output.rows == run_compare("paper", "mine", "--noise", "hum", "--snr", "5", "10").rows
    for message in ("2 shared conditions only", "mine lacks hum at 0 dB; hiss", "twin and worse", "paper lacks new"):
        assert message in output.err
    best_row = run_compare("paper", "mine", "--baseline", "cmn").rows[0]
    assert get_cells(best_row, "run", "method", "baseline_run", "verdict") == ["mine", "new", "paper", "better"]


@pytest.mark.parametrize(
    ("modify_utterances", "verdict", "message"),
    [
        (lambda table: table.assign(audio=create_signature("channel")), "confounded", "different audio in hum, hiss"),
        (lambda table: table.assign(scoring="english word"), "confounded", "(basic word; english word)"),
        (lambda table: table.assign(test_set="other"), "confounded", "different test sets"),
        (lambda table: table.drop(columns=["audio", "scoring"]), "unverified", "not recorded in second"),
    ],
)
def test_mismatched_runs_get_no_verdict_or_rank(run_compare, tmp_path, modify_utterances, verdict, message):
    directory = tmp_path / "second"
    utterances = write_run(directory, {"new": 8})
    arguments = ["paper", directory, "--baseline", "cmn"]
    assert get_cells(index_by_method(run_compare(*arguments))["new"], "verdict", "rank") == ["better", "1"]
    write_counts(directory, modify_utterances(utterances))
    output = run_compare(*arguments)
    rows = index_by_method(output)
    assert get_cells(rows["new"], "verdict", "paired", "p", "rank") == [verdict, "no", "", ""]
    assert get_cells(rows["vts"], "verdict", "paired", "rank") == ["better", "yes", "1"]
    assert message in output.err


def test_only_conditions_with_same_audio_are_paired(run_compare, tmp_path):
    utterances = write_run(tmp_path, {"cmn": 8})
    utterances.loc[utterances["noise"] == "hiss", "audio"] = create_signature("another recording")
    write_counts(tmp_path, utterances)
    output = run_compare("paper", tmp_path, "--noise", "hum", "hiss", "--by", "noise")
    verdicts = {row["noise"]: row["verdict"] for row in output.rows if row["run"] != "paper"}
    assert verdicts == {"hum": "better", "hiss": "confounded"}
    assert "different audio in hiss at 0, 5, 10 dB." in output.err
    assert run_compare("paper", tmp_path).rows[-1]["verdict"] == "confounded"


@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("methods.csv", "method,requires,is_upper_bound\nvts,,False\nMy_oracle,the test SNR,True\n"),
        ("wer.md", "| vts | 1.0 | nothing more |\n| My\\_oracle | 0.5 | the test SNR (upper bound) |\n"),
    ],
)
def test_upper_bound_is_marked_and_not_ranked(run_compare, tmp_path, file_name, content):
    write_run(tmp_path, {"My_oracle": 10, "plain": 0, "vts": 5})
    (tmp_path / file_name).write_text(content)
    assert [get_cells(row, "rank", "method", "verdict", "upper_bound") for row in run_compare(tmp_path).rows] == [
        ["1", "vts", "better", "no"],
        ["2", "plain", "baseline", "no"],
        ["", "My_oracle", "upper bound", "yes"],
    ]
    assert "My_oracle (upper bound)" in run_compare(tmp_path, "--format", "text").out


def test_published_results_get_no_unfair_verdict(run_compare):
    paper = PUBLISHED_DIRECTORY / "paper"
    rows = index_by_method(run_compare(paper, "--method", "matched", "vts"))
    assert get_cells(rows["matched"], "rank", "verdict") == ["", "upper bound"]
    assert get_cells(rows["vts"], "rank", "verdict") == ["1", "better"]
    output = run_compare(paper, PUBLISHED_DIRECTORY / "reproduction", "--baseline", "cmn", "--method", "pmc")
    assert index_by_method(output, run="reproduction")["pmc"]["verdict"] == "confounded"


def test_table_without_counts_gives_wider_intervals(run_compare, copied_run):
    (copied_run / "utterances.csv.gz").unlink()
    output = run_compare(copied_run)
    unpaired = index_by_method(output)["vts"]
    paired = index_by_method(run_compare("paper"))["vts"]
    assert "no utterances.csv.gz beside it" in output.err
    assert get_cells(unpaired, "change", "gain_db", "paired") == [paired["change"], paired["gain_db"], "no"]
    assert compute_interval_width(unpaired) > compute_interval_width(paired)


def test_table_of_rates_gives_changes_without_tests(run_compare, tmp_path):
    path = tmp_path / "rates.csv"
    path.write_text("method,noise,snr,wer\nold,car,-5,40\nold,car,5,20\nnew,car,-5,30\nnew,car,5,10")
    row = index_by_method(run_compare(path, "--snr", "-5", "5"))["new"]
    cells = get_cells(row, "change", "change_low", "relative", "relative_high", "gain_db", "verdict")
    assert cells == ["-10.00", "", "-33.33", "", "5.00", "untested"]


@pytest.mark.parametrize(("heading", "wer"), [("WER (%)", "0.45"), ("wer", "0.45%")])
def test_small_wer_with_percent_unit_is_accepted(run_compare, tmp_path, heading, wer):
    (tmp_path / "wer.csv").write_text(f"method,noise,snr,{heading}\na,car,5,{wer}\n")
    assert run_compare(tmp_path).rows[0]["wer"] == "0.45"


def test_counts_inconsistent_with_table_are_ignored(run_compare, runs_directory, copied_run):
    shutil.copy(runs_directory / "other/utterances.csv.gz", copied_run)
    output = run_compare(copied_run)
    assert re.search(r"wer.csv, line \d+ disagrees", output.err)
    assert index_by_method(output)["vts"]["wer"] == index_by_method(run_compare("paper"))["vts"]["wer"]


def test_removed_rows_stay_excluded(run_compare, copied_run):
    path = copied_run / "wer.csv"
    path.write_text(re.sub("vts,hiss.*\n", "", path.read_text()))
    output = run_compare(copied_run)
    assert output.rows == run_compare("paper", "--noise", "hum").rows
    assert "vts in paper lacks hiss" in output.err


def test_small_test_set_gets_no_verdict(run_compare):
    output = run_compare("tiny")
    assert {row["verdict"] for row in output.rows} == {"baseline", "untested"}
    assert "20 utterances or more" in output.err


@pytest.mark.parametrize(
    "reformat_table",
    [
        lambda text: "\ufeff" + text.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        lambda text: "Our results,,\n\n" + text.replace("method,noise,snr", "Method, NOISE ,SNR (dB)") + ",,,\n",
        lambda text: re.sub(r"(\.\d\d)", r"\1%", text.replace(",", "\t")),
        lambda text: re.sub(r"([^,\n]+)", r'"\1"', text.replace(",5,", ",5.0,")),
    ],
)
def test_spreadsheet_formats_give_same_output(run_compare, copied_run, reformat_table):
    path = copied_run / "wer.csv"
    path.write_text(reformat_table(path.read_text()))
    assert run_compare(copied_run) == run_compare("paper")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "has no header"),
        ("method,noise,snr,wer\n", "no rows"),
        ("method,noise,snr,wer\na,b,0,high", "line 2: wer is 'high'"),
        ("method,noise,snr,wer\na,b,,1", "line 2: snr is ''"),
        ("method,noise,snr,wer\na,b,0,1,5", "line 2: more cells"),
        ("method,noise,snr,wer\na,b,0,1\nA,b,0.0,2", "line 3: this condition is also"),
        ("method,noise,snr,wer,ci_low,ci_high\na,b,0,9,1,2", "outside its interval"),
        ("method,noise,snr,wer,words,substitutions,deletions,insertions\na,b,0,0.25,4,1,0,0", "give 25.00 percent"),
        ("method,noise,snr,wer\na,b,5,0.45\na,b,10,0.27", "line 2: wer seems to hold fractions"),
        ("method,noise,snr,wer\ncmn,b,5,31\na,b,5,0.45\na,b,0,1.8", "line 4: wer seems to hold fractions"),
    ],
)
def test_invalid_table_is_rejected_with_cause(run_compare, tmp_path, table, message):
    (tmp_path / "wer.csv").write_text(table)
    output = run_compare(tmp_path)
    assert output.status == 2
    assert re.search(f"wer.csv.*{message}", output.err)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent", "absent: No such file"),
        (".", "Name one of mine, other, paper"),
        ("paper --baseline vst", "Did you mean 'vts'"),
        ("paper --snr 7", "They have 0, 5, 10"),
        ("paper --at-wer 0", "above 0"),
        ("paper mine --noise hiss", "No condition is shared"),
        ("paper mine --method new", "Name a --baseline"),
    ],
)
def test_invalid_arguments_are_rejected_with_cause(run_compare, arguments, message):
    output = run_compare(*arguments.split())
    assert output.status == 2
    assert message in output.err


def test_truncated_counts_are_rejected(run_compare, copied_run):
    path = copied_run / "utterances.csv.gz"
    path.write_bytes(path.read_bytes()[:2000])
    assert "utterances.csv.gz is damaged" in run_compare(copied_run).err


@pytest.mark.parametrize("output_format", ["text", "markdown", "latex"])
def test_formats_include_values_and_warnings(run_compare, output_format):
    wer = float(index_by_method(run_compare("paper", "other"))["vts"]["wer"])
    text = run_compare("paper", "other", "--format", output_format).out
    for expected in (f"{wer:.1f} [", "cannot be paired", "corrected for 4 comparisons"):
        assert expected in text
