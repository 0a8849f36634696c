import shutil
import string
import subprocess
import unicodedata

import pytest

from noisetrack.report.latex import escape_latex, render_latex
from noisetrack.report.printing import print_tables
from noisetrack.report.ranking import format_ranking
from noisetrack.report.tables import Table, render_csv, render_markdown, render_plain_text


def create_table(*names):
    return Table("A_title", ["name", "value (%)"], [[name, "-1.0 [-2.0, +inf]"] for name in names], {1})


def test_csv_escapes_formulas_only_in_text_columns():
    table = Table("", ["name", "value"], [["=1+1", "-1.0"], ['a,"b"', "2"]], {1})
    assert render_csv(table) == 'name,value\n\'=1+1,-1.0\n"a,""b""",2\n'


def test_markdown_escapes_names():
    assert r"| a\|\*b\*\<c\> | -1.0 [-2.0, +inf] |" in render_markdown([create_table("a|*b*<c>")], [])


@pytest.mark.parametrize("name", ["中文", "हिंदी", "cafe\u0301", unicodedata.normalize("NFD", "한글")])
def test_plain_text_aligns_wide_and_combining_characters(name):
    lines = render_plain_text([create_table(name, "abcd")], []).splitlines()
    assert lines[3:] == [f"{name}  -1.0 [-2.0, +inf]", "abcd  -1.0 [-2.0, +inf]"]


def test_latex_escapes_names():
    assert escape_latex(r"\input{x}_1--中") == r"\textbackslash{}input\{x\}\_1-{}-<U+4E2D>"


def test_latex_output_reports_unsupported_characters(capsys):
    print_tables("latex", [create_table("café", "中文")], [], [])
    assert "lacks characters of 中文:" in capsys.readouterr().err


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="requires pdflatex")
def test_latex_compiles_without_overfull_boxes(tmp_path):
    short_table = create_table("a", "[b]", "*", r"\end{tabular}", string.punctuation, "W" * 80)
    long_table = create_table(*map(chr, range(1, 0x250)), "中", "Ж")
    document = render_latex([short_table, long_table, create_table()], ["100% of a_b & c"])
    (tmp_path / "table.tex").write_text(document)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "table.tex"]
    completed_process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert completed_process.returncode == 0, completed_process.stdout[-1000:]
    assert "Overfull" not in completed_process.stdout


def test_ranking_lists_best_methods_then_upper_bounds(tmp_path):
    wers = {"oracle": 1} | {f"m{index}": 30 - index for index in range(14)}
    rows = [f"{name};clean;;0,5\n{name};hum;0;{wer + 1}\n{name};hum;5;{wer - 1}\n" for name, wer in wers.items()]
    (tmp_path / "wer.csv").write_text("method;noise;snr;wer\n" + "".join(rows))
    (tmp_path / "methods.csv").write_text("method,requires,is_upper_bound\noracle,,True\n")
    lines = [" ".join(line.split()) for line in format_ranking(tmp_path).splitlines()]
    assert lines[:2] == ["WER (%) In noise Clean", "1 m13 17.0 0.5"]
    assert lines[12:] == ["12 m2 28.0 0.5", "oracle (upper bound) 1.0 0.5", "... and 2 more"]


def test_ranking_without_noises_uses_clean_wer(tmp_path):
    (tmp_path / "wer.csv").write_text("method,noise,snr,wer\na,clean,,9\nb,clean,,4\n")
    assert format_ranking(tmp_path) == "   WER (%)  Clean\n1  b          4.0\n2  a          9.0"
