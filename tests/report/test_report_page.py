import html
import re
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd
import pytest
from simulated_reports import VARIABLE_ERRORS, create_enhancer_tables, create_results, render_page

from noisetrack.report import summary
from noisetrack.report.claim_grid import build_claim_grid
from noisetrack.report.glossary import define_terms
from noisetrack.report.markdown import render_wer_markdown
from noisetrack.report.page_table import Column, PageTable
from noisetrack.report.privacy import OMITTED, Redactor
from noisetrack.report.study_tables import StudyTables
from noisetrack.scoring.bootstrap import Estimate
from noisetrack.text.normalizers import TextNormalizer


def format_summary(errors_by_method, *, upper_bounds=(), noise_trained=()):
    results = create_results(errors_by_method)
    ranking = summary.compute_ranking(results, summary.list_candidates(results, upper_bounds=upper_bounds))
    findings = summary.format_findings(results, ranking, upper_bounds=upper_bounds, noise_trained=noise_trained)
    return summary.format_headline(ranking, upper_bounds=upper_bounds), " ".join(findings)


def extract_text(page, section):
    markup = re.search(f'<section id="{section}">(.*?)</section>', page, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def create_claims(rows):
    claims = pd.DataFrame(rows, columns=["claim", "family", "measure", "verdict", "evidence", "margin"])
    return claims.assign(noise="fan")


def test_paired_gain_is_significant_despite_overlapping_intervals():
    errors = {"cmn": VARIABLE_ERRORS + 1, "new": VARIABLE_ERRORS}
    results = create_results(errors)
    assert results.estimate_wer("new").high > results.estimate_wer("cmn").low
    headline, findings = format_summary(errors)
    assert headline == "new is best, with a word error rate of 40.0%"
    assert "cmn, has 50.0%: higher by 10.0 points (interval 9.1 to 10.9). new makes 20% fewer errors" in findings


@pytest.mark.parametrize("other_errors", [VARIABLE_ERRORS, VARIABLE_ERRORS[::-1] + np.eye(40, dtype=int)[0]])
def test_headline_reports_tie_when_not_significant(other_errors):
    headline, findings = format_summary({"a": VARIABLE_ERRORS, "b": other_errors})
    assert headline.startswith("No clear winner")
    assert "not significant: it is tied with b" in findings


def test_headline_corrects_for_multiple_comparisons():
    errors = {"a": VARIABLE_ERRORS, "b": VARIABLE_ERRORS + (np.arange(40) < 8)}
    assert format_summary(errors)[0].startswith("a is best")
    errors |= {f"worse{index}": VARIABLE_ERRORS + 2 for index in range(30)}
    assert "it is tied with b." in format_summary(errors)[1]


def test_headline_excludes_upper_bounds():
    errors = {"matched": [0] * 40, "noisy": VARIABLE_ERRORS, "cmn": VARIABLE_ERRORS + 2, "vts": VARIABLE_ERRORS + 1}
    headline, findings = format_summary(errors, upper_bounds=["matched"], noise_trained=["matched", "noisy"])
    assert headline.startswith("noisy is best")
    assert "not ranked: matched at 0.0%" in findings
    assert "Of the methods that are not, vts is lowest" in findings
    assert format_summary({"matched": VARIABLE_ERRORS}, upper_bounds=["matched"])[0].startswith("No method wins")


def test_headline_names_no_winner_for_single_method_or_small_test_set():
    assert "no other method" in format_summary({"cmn": VARIABLE_ERRORS})[0]
    assert format_summary({"a": [0] * 5, "b": [9] * 5})[0].startswith("Too few utterances")


def test_first_section_describes_study_and_defines_named_methods():
    errors = {"cmn": VARIABLE_ERRORS + 2, "e-cmn": VARIABLE_ERRORS + 3, "new": VARIABLE_ERRORS}
    text = extract_text(render_page(StudyTables(create_results(errors, rooms=["hall"]))), "answer")
    assert "3 methods on test speech: 40 utterances with 400 words, in 1 noise (fan)" in text
    assert "of 0 and 10 dB, and in 1 condition with no added noise (hall)" in text
    assert "resample the 40 utterances" in text
    assert re.findall(r"What (\S+) does", text) == ["new", "cmn"]


@pytest.mark.parametrize("conditions", [{}, {"noises": []}, {"noises": [], "rooms": ["hall"]}])
def test_first_section_says_which_enhancer_helps_and_which_hurts(conditions):
    page = render_page(create_enhancer_tables(**conditions))
    text = extract_text(page, "answer")
    assert "good helps asr: WER goes from 50.0% to 40.0%, a change of -10.0 points (interval -11." in text
    assert "bad hurts asr: WER goes from 50.0% to 60.0%, a change of +10.0 points (interval +8." in text
    assert "idle has no clear effect on asr" in text
    assert 'id="claims"' not in page


def test_enhancer_that_tuning_switched_off_is_reported_as_no_help():
    tuning = pd.DataFrame({"method": "asr+idle", "noise": ["clean", "fan"], "input_weight": ["0.30", "1.00"]})
    text = extract_text(render_page(replace(create_enhancer_tables(), tuning=tuning)), "answer")
    assert "idle does not help asr: no amount of it lowered the WER" in text


def test_enhancer_table_has_mean_gains_and_loop_table_has_totals():
    page = render_page(create_enhancer_tables())
    assert re.search(r"asr\+bad hurts \+10.0 \S+ to \S+ 50.0 60.0 \+5.0 \+0.050", extract_text(page, "enhancers"))
    assert "Words without speech asr+bad 4" in extract_text(page, "results")


def test_claims_are_split_by_family_and_show_their_margins():
    claims = create_claims(
        [
            *(("1. Same", family, "prediction error", "holds", "falls", "") for family in ("pf-exact", "pf")),
            ("6a. One", "pf-exact", "wer", "not run", "the study lacks pf-exact-ar1", ""),
            ("6a. One", "pf", "wer", "fails", "+2 points", "1"),
            ("9. None", "survey", "wer", "not run", "the study lacks pmc", ""),
        ]
    )
    grid = build_claim_grid(claims)
    assert [(claim.text, claim.family[:3]) for claim in grid.paper_claims] == [("1. Same", ""), ("6a. One", "pf:")]
    assert grid.untested == {"9. None": "the study lacks pmc"}
    text = extract_text(render_page(StudyTables(create_results({"cmn": VARIABLE_ERRORS}), claims=claims)), "claims")
    assert "fails +2 points; the margin is 1 point " in text
    assert "Raj, Rita Singh" in text
    assert build_claim_grid(claims.drop(index=3)) is None


def test_cells_round_halves_up_and_show_the_side_of_zero():
    columns = [Column("Method"), Column("WER", "number"), Column("Change", "difference")]
    rows = [["=a", 19.55, Estimate(3.1, 0.004, 6.2)], ["b", 21.85, Estimate(-0.01, -1, 1)]]
    assert PageTable("name", "Title", columns, rows).render_csv().text.splitlines() == [
        "Method,WER,Change,Change low,Change high",
        "'=a,19.6,+3.100,+0.004,+6.200",
        "b,21.9,+0.0,-1.0,+1.0",
    ]


def test_notices_that_may_quote_transcripts_are_only_counted():
    results = create_results({"cmn": VARIABLE_ERRORS + 1, "new": VARIABLE_ERRORS})
    (private_notice,) = TextNormalizer().check_references(["call [Zebedee] now"], origin="The test transcripts")
    notices = ["Of the 20 test words, 2 are not in the vocabulary of <b>.", private_notice]
    page = render_page(StudyTables(results), notices=notices)
    assert "vocabulary of &lt;b&gt;" in page.partition("<table")[0]
    assert "1 warning about its input" in page
    assert "Zebedee" in private_notice
    assert "Zebedee" not in page
    assert r"vocabulary of \<b\>" in render_wer_markdown(results, "", {"cmn": [], "new": []}, notices).partition("|")[0]


@pytest.mark.parametrize(
    "value",
    [
        "mary_ann",
        "models/Mary-Ann",
        "for-山田",
        "call7",
        "bob.wav",
        "./bob",
        "--in=bob.flac",
        "a prompt",
        PurePath("bob"),
    ],
)
def test_redactor_omits_names_files_and_free_text(value):
    redactor = Redactor(["Mary Ann", "山田", "call7"])
    assert redactor.redact_settings({"setting": [value]}) == {"setting": [OMITTED]}


def test_redactor_keeps_what_repeats_a_study():
    settings = {
        "pretrained": ["openai/whisper-tiny.en", "asr.py:transcribe", "package.sub.module:run"],
        "methods": [{"name": "my fan", "summary": "Adds a floor of 0.1, as in Eq. 1", "floor": 0.1}],
    }
    assert Redactor(["a", "1"], public_names=["my fan"]).redact_settings(settings) == settings
    assert Redactor().redact_settings({"unseen_speakers": ["theo"]}) == {"unseen_speakers": [OMITTED]}


def test_glossary_defines_terms_of_its_own_definitions():
    assert list(define_terms(["vts", "the stars"])) == ["log-mel", "VTS"]
