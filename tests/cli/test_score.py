import random
import re
import shutil
import subprocess

import kaldialign
import pytest
from simulated_results import write_transcripts

from noisetrack.scoring.transcripts import read_transcript_texts
from noisetrack.scoring.wer import ERROR_TYPES

requires_sclite = pytest.mark.skipif(not shutil.which("sctk"), reason="requires sclite")


@pytest.fixture
def run_score(noisetrack, tmp_path):
    def run(reference, hypothesis, *options, suffixes=("", "")):
        paths = tmp_path / f"ref{suffixes[0]}", tmp_path / f"hyp{suffixes[1]}"
        paths[0].write_text(reference)
        paths[1].write_text(hypothesis)
        return noisetrack("score", *paths, *options)

    return run


def get_fraction(output):
    (row,) = output.rows
    return f"{row['errors']}/{row.get('words') or row['characters']}"


def get_counts(rows):
    return [[int(row[column]) for column in ("words", *ERROR_TYPES)] for row in rows]


def run_sclite(reference_path, hypothesis_path):
    """Return [words, substitutions, deletions, insertions] by utterance id."""
    arguments = ["-r", reference_path, reference_path.suffix[1:], "-h", hypothesis_path, hypothesis_path.suffix[1:]]
    command = ["sctk", "sclite", *arguments, "-i", "rm", "-D", "-o", "pra", "stdout"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    counts = {}
    for utterance_id, scores in re.findall(r"id: \((.*)\)\n(?:.*\n)*?Scores: \(.*\) (.*)", output):
        correct, substitutions, deletions, insertions = map(int, scores.split())
        counts[utterance_id] = [correct + substitutions + deletions, substitutions, deletions, insertions]
    return counts


def test_errors_match_kaldialign(noisetrack, tmp_path):
    paths = write_transcripts(tmp_path, 1200, 4, 12, wrong=0.6)
    references, hypotheses = (read_transcript_texts(path).values() for path in paths)
    rows = noisetrack("score", *paths, "--by", "utterance", "--format", "csv").rows
    expected = [
        kaldialign.edit_distance(reference.split(), hypothesis.split())["total"]
        for reference, hypothesis in zip(references, hypotheses, strict=True)
    ]
    assert [int(row["errors"]) for row in rows] == expected


@requires_sclite
def test_counts_match_sclite(noisetrack, tmp_path):
    paths = write_transcripts(tmp_path, 3000, 6, 15, wrong=0.7)
    rows = noisetrack("score", *paths, "--costs", "sclite", "--by", "utterance", "--format", "csv").rows
    assert dict(zip([row["utterance"] for row in rows], get_counts(rows), strict=True)) == run_sclite(*paths)
    (totals,) = noisetrack("score", *paths, "--format", "csv").rows
    assert int(totals["errors"]) == pytest.approx(sum(int(row["errors"]) for row in rows), rel=0.005)


@requires_sclite
def test_random_markup_matches_sclite(run_score, tmp_path):
    rng = random.Random(0)
    words = ["a", "b", "c", "d"]
    pieces = [*words, *words, "(a)", "(b)", "{ a / b }", "{ c d / a }", "{ b / @ }", "{ a / { b / c d } / (d) }"]
    references = [f"{' '.join(rng.choices(pieces, k=rng.randint(1, 6)))} (s-{index})\n" for index in range(2000)]
    hypotheses = [f"{' '.join(rng.choices(words, k=rng.randint(0, 6)))} (s-{index})\n" for index in range(2000)]
    options = "--costs", "sclite", "--by", "utterance", "--format", "csv"
    rows = run_score("".join(references), "".join(hypotheses), *options, suffixes=(".trn", ".trn")).rows
    counts = dict(zip([row["utterance"] for row in rows], get_counts(rows), strict=True))
    assert counts == run_sclite(tmp_path / "ref.trn", tmp_path / "hyp.trn")


MARKUP_CASES = [
    ("(uh) a b", "a b", [3, 0, 0, 0]),
    ("a (uh) b", "a uh b", [3, 0, 0, 0]),
    ("a (uh) b", "a x b", [3, 1, 0, 0]),
    ("{ a b / c } d", "a d", [3, 0, 1, 0]),
    ("{ a b / c } d", "x d", [2, 1, 0, 0]),
    ("a { b / @ }", "a x", [1, 0, 0, 1]),
    ("{ a / { b / c d } } e", "c d e", [3, 0, 0, 0]),
    ("a {b/c} d", "a c d", [3, 0, 0, 0]),
    ("a (b c) d", "a d", [4, 0, 2, 0]),
    ("a @ b", "a b", [2, 0, 0, 0]),
    ("a b", "a (uh) b", [3, 0, 0, 0]),
    ("a b", "a { c / b }", [2, 0, 0, 0]),
]
STM = """;; comment
f A s1 1 2 <o,f0,male> a b
f A s2 3 4 c d
f A s2 4 5 IGNORE_TIME_SEGMENT_IN_SCORING
f A s2 6 7 e (uh)
f B s3 1 2 g
f B s3 1.5 3 h
"""
CTM = """f A 0.1 0.2 early
f A 1.1 0.2 a
f A 1.8 0.4 edge
f A 2.4 0.2 gap
f A 3.1 0.2 c 0.9
f A 3.8 0.6 d
f A 6.2 0.2 e
f A 8 0.2 late
F b * * <ALT_BEGIN>
F b 1.1 0.2 x
F b * * <ALT>
F b 1.1 0.2 g
F b * * <ALT_END>
F b 2.2 0.2 h
"""


@pytest.mark.parametrize("scorer", ["noisetrack", pytest.param("sclite", marks=requires_sclite)])
@pytest.mark.parametrize(
    ("reference", "hypothesis", "suffixes", "expected"),
    [
        pytest.param(
            *("".join(f"{case[side]} (s-{index})\n" for index, case in enumerate(MARKUP_CASES)) for side in (0, 1)),
            (".trn", ".trn"),
            [case[2] for case in MARKUP_CASES],
            id="trn",
        ),
        pytest.param(
            STM, CTM, (".stm", ".ctm"), [[2, 0, 1, 1], [2, 0, 1, 2], [2, 1, 0, 0], [1, 0, 0, 0], [1, 0, 0, 0]], id="stm"
        ),
    ],
)
def test_nist_formats_give_expected_counts(run_score, tmp_path, scorer, reference, hypothesis, suffixes, expected):
    counts = get_counts(
        run_score(reference, hypothesis, "--by", "utterance", "--format", "csv", suffixes=suffixes).rows
    )
    if scorer == "sclite":
        counts = list(run_sclite(tmp_path / f"ref{suffixes[0]}", tmp_path / f"hyp{suffixes[1]}").values())
    assert counts == expected


@pytest.mark.parametrize(("costs", "expected"), [("equal", [5, 5, 0, 0]), ("sclite", [5, 0, 3, 3])])
def test_sclite_costs_can_exceed_minimum_errors(run_score, costs, expected):
    assert get_counts(run_score("u a b c d e", "u x y z a b", "--costs", costs, "--format", "csv").rows) == [expected]


@pytest.mark.parametrize(
    ("reference", "hypothesis", "options", "expected"),
    [
        ("u1 IRMAK İçin akar", "u1 \u0131rmak için bakar", ["--language", "tr"], "1/3"),
        ("u1 IRMAK İçin akar", "u1 \u0131rmak için bakar", [], "1/3"),
        ("u1 I saw İzmir", "u1 i saw izmir", [], "0/3"),
        ("u1 你好\uff0c世界。", "u1 你号 世界", ["--unit", "character"], "1/4"),
        ("u1 我 喝 热茶", "u1 我 喝 茶", [], "1/3"),
        ("u1 Hsn <n ktb s>l", "u1 hsn <n ktb s>l", ["--normalizer", "none"], "1/4"),
        ("u1 One, <unk>", "u1 one <unk>", ["--verbatim"], "1/2"),
        ("u1 thirty one part-time jobs", "u1 31 part time job", ["--normalizer", "english"], "1/4"),
        ("a b (SPK-1)\nc (spk-2)", "a b (spk-1)\nd (spk-2)", [], "1/3"),
        ("U1 a\nu1 b", "u1 b\nU1 a", [], "0/2"),
        ("u1 a (b) c\nu2 ignore_time_segment_in_scoring", "u1 a c\nu2 x y", [], "1/3"),
        ("u1 { a / b } c", "u1 b c", [], "0/2"),
        ("go home\nstop here\n", "go home\nshop here\n\n\n", [], "1/4"),
        ("go home\ngo on\nwait\n", "go home\n\nwait\n", [], "2/5"),
        ("yes\nno\n", "yes\nno\n", [], "0/2"),
        ("go home\nstop here", "go home\nstop there", ["--ids", "none"], "1/4"),
        ("alpha go home\nbeta stop", "beta shop\nalpha go home", [], "1/3"),
        ("alpha go home\nbeta stop", "alpha go home\nbeta shop", ["--ids", "first-word"], "1/3"),
        ("id,text\nu1,go home\nu2,None", '{"id": "u2", "text": "none"}\n{"id": "u1", "pred_text": "go"}', [], "1/3"),
        ("u1 go home", "u1 1 0.50 0.20 home\nu1 1 0.10 0.20 no", [], "1/2"),
    ],
)
def test_error_fraction(run_score, reference, hypothesis, options, expected):
    assert get_fraction(run_score(reference, hypothesis, *options, "--format", "csv")) == expected


def test_study_hypotheses_table_is_read_alone_or_as_either_side(noisetrack, tmp_path):
    table = tmp_path / "hypotheses.tsv"
    table.write_text('id\tspeaker\treference\thypothesis\n\'=a\tann\t\'-5 degrees\t5 degrees\nb\tbo\t"""Go"""\t\n')
    (tmp_path / "text").write_text('=a -5 degrees\nb "Go"\n')
    for paths, expected in [
        ([table], "2/3"),
        ([table, table], "2/3"),
        ([tmp_path / "text", table], "2/3"),
        ([table, tmp_path / "text"], "0/3"),
    ]:
        assert get_fraction(noisetrack("score", *paths, "--verbatim", "--format", "csv")) == expected
    rows = noisetrack("score", table, "--by", "speaker", "--format", "csv").rows
    assert {row["speaker"]: row["wer"] for row in rows} == {"ann": "50.00", "bo": "100.00"}


def test_equivalents_file_is_applied(run_score, tmp_path):
    (tmp_path / "spellings").write_text("okay, OK\nall right, alright\n")
    output = run_score("u1 ok all right go", "u1 okay alright no", "--equivalents", tmp_path / "spellings")
    assert "25.00" in output.out
    assert "2 groups of equivalent spellings" in output.out


def test_transliteration_warns_of_lost_words(run_score):
    output = run_score("u1 <n Alwld s>l *hb", "u1 <n Albnt s>l *hb", "--format", "csv")
    assert get_fraction(output) == "1/4"
    assert re.search("may be lost.*--normalizer none", output.err)


def test_utterances_pair_by_id_across_formats(run_score):
    (row,) = run_score("a One two.\nb three\nc\n", "uh (c)\nthree (b)\none too (a)\n", "--format", "csv").rows
    assert [row[name] for name in ("words", *ERROR_TYPES, "wer", "ser")] == ["3", "1", "0", "1", "66.67", "66.67"]


@pytest.mark.parametrize(("missing", "wer"), [("delete", "75.00"), ("skip", "0.00")])
def test_missing_and_extra_ids_are_reported(run_score, missing, wer):
    arguments = "u1 one\nu2 x y z", "u1 one\nu3 two", "--missing", missing, "--format", "csv"
    output = run_score(*arguments)
    assert [output.rows[0][name] for name in ("wer", "missing", "extra")] == [wer, "1", "1"]
    assert re.search("hyp lacks 1 id .*: u2.\n.*ref lacks 1 id .*: u3", output.err)
    statuses = {row["utterance"]: row["status"] for row in run_score(*arguments, "--by", "utterance").rows}
    assert statuses == {"u1": "ok", "u2": "missing", "u3": "extra"}


def test_alignments_and_confusions_are_printed(run_score):
    texts = "a one two three\nb two\nc same", "a one too three four\nb too\nc same"
    assert run_score(*texts, "--alignments").out.startswith(
        "a\n  REF one two three ****\n  HYP one too three four\n          S         I\n\nb\n"
    )
    confusions = run_score(*texts, "--confusions", "1", "--format", "csv").out
    assert confusions.splitlines()[1:] == ["2,two,too,substitution"]


def test_speaker_defaults_to_id_prefix(run_score):
    rows = run_score("al-1 x\nal-2 x\nbo_1 x", "al-1 x\nal-2 y\nbo_1 x", "--by", "speaker", "--format", "csv").rows
    assert {row["speaker"]: row["wer"] for row in rows} == {"al": "50.00", "bo": "0.00"}


def test_csv_output_escapes_formulas(run_score):
    (row,) = run_score("@a1 =1+1", "@a1 -2", "--verbatim", "--alignments", "--format", "csv").rows
    assert list(row.values()) == ["'@a1", "'=1+1", "'-2", "substitution"]


@pytest.mark.parametrize(
    ("reference", "hypothesis", "options", "message"),
    [
        ("u1 x", "u2 x", [], "share no id"),
        ("a\nb", "a x", [], "has no words"),
        ("u1 ignore_time_segment_in_scoring", "u1 x", [], "has no words"),
        ("a x\nb y", "a x", ["--missing", "fail"], "lacks 1 id"),
        ("u x", "u x", ["--confusions", "0"], "1 or more"),
        ("u x", "u x", ["--alignments", "--confusions", "--format", "csv"], "one table"),
        ("u x", "u x", ["--language", "turkish"], "ISO 639"),
        ("u1 今天很冷", "u1 今天很热", [], "--unit character"),
        ("u1 今天 很 冷", "u1 今天很冷", [], "hyp is written without spaces"),
        ("go home\nstop here", "go home\nstop there", [], "--ids none"),
        ("go home\ngo on\nstop", "go home\nstop", [], "has 3 lines and .* has 2"),
        ("u1,go home\nu2,stop", "u1,go home\nu2,shop", [], "no header"),
        ("{ a / b } { c (u1)", "a (u1)", [], "reference of 'u1': '{' has no matching"),
        pytest.param("u" + " x" * 10_001, "u x", ["--costs", "sclite"], "limit of 10000", id="long"),
    ],
)
def test_invalid_input_reports_cause(run_score, reference, hypothesis, options, message):
    output = run_score(reference, hypothesis, *options)
    assert (output.status, output.out) == (2, "")
    assert re.search(message, output.err)
