import json

import numpy as np
import pandas as pd
import pytest
from simulated_results import write_run

from noisetrack.jobs.steps.judge_claims import judge_claims
from noisetrack.report.csv_files import read_csv, write_csv
from noisetrack.reproduction.claim_table import build_claim_table, summarize_verdicts
from noisetrack.scoring.method_traits import MethodTraits
from noisetrack.scoring.results import Results

ADAPTIVE = MethodTraits(adapts_to_speaker=True)


def create_results(wers, *, noises=("hum",), utterance_count=2000):
    """Return results with errors on nested subsets of one-word utterances. `wers` are for 0 and 20 dB."""
    blocks = [
        pd.DataFrame({"substitutions": (100 * np.arange(utterance_count) < utterance_count * wer).astype(int)}).assign(
            method=method, noise=noise, snr=snr, words=1, deletions=0, insertions=0
        )
        for method, method_wers in wers.items()
        for noise in noises
        for snr, wer in zip(("0", "20"), np.broadcast_to(method_wers, 2), strict=True)
    ]
    return Results(pd.concat(blocks, ignore_index=True))


def create_prediction_errors(noises, log_errors=(9, 3, 2.9, 2.8), power_errors=(9, 5, 5, 5)):
    rows = [
        (noise, domain, split, order, error)
        for noise in noises
        for domain, errors in {"log": log_errors, "power": power_errors}.items()
        for split in ("train", "test")
        for order, error in enumerate(errors)
    ]
    return pd.DataFrame(rows, columns=["noise", "domain", "split", "order", "error"])


def build_claims(results, *, traits=None, distortions=None, clean_trained=(), **errors):
    table = build_claim_table(
        results,
        traits=traits or {},
        prediction_errors=create_prediction_errors(results.noises, **errors),
        distortions=dict.fromkeys(results.noises, distortions or {}),
        clean_trained=clean_trained,
    )
    return table.set_index(table["claim"].str.partition(".")[0])


def select_rows(claims, family, noise="hum"):
    return claims[(claims["family"] == family) & (claims["noise"] == noise)]


def test_paper_claims_hold_on_consistent_results():
    wers = {"cmn": (60, 10)} | dict.fromkeys(["vts", "vts-order0", "pf-ar0"], (40, 10))
    claims = build_claims(create_results(wers | {f"pf-ar{order}": (20, 4) for order in (1, 2, 3)}))
    rows = select_rows(claims, "pf")
    assert " ".join(rows.index) == "1a 1b 2a 2b 3 4 5a 5b 5c 6a 6b 7a 7b 8"
    assert set(rows["verdict"]) == set(select_rows(claims, "pf", "all")["verdict"]) == {"holds"}
    assert list(rows.loc[["5a", "5b", "5c"], "baseline"]) == ["vts-order0", "pf-ar0", "vts"]
    assert list(rows.loc["6a", ["title", "margin"]]) == ["Order 2 adds nothing to order 1", "1"]
    assert set(select_rows(claims, "pf-paper").loc["4":"6b", "verdict"]) == {"not run"}


def test_paper_claims_fail_on_contrary_results():
    wers = {"cmn": (30, 10), "vts": (10, 2), "vts-order0": (10, 2)}
    results = create_results(wers | {f"pf-ar{order}": (40 + 10 * order, 5) for order in range(4)})
    claims = build_claims(results, log_errors=[9, 8, 2, 2.1], power_errors=[9, 1, 1, 1])
    assert set(select_rows(claims, "pf")["verdict"]) == {"fails"}


def test_tie_is_inconclusive_and_missing_method_is_not_run():
    claims = build_claims(create_results({"cmn": 30, "pf-ar1": 30, "vts": 10}))
    assert list(select_rows(claims, "pf").loc[["4", "5b", "5c"], "verdict"]) == ["inconclusive", "not run", "fails"]
    # Claim 7a is in all three families, and counts once.
    summary = summarize_verdicts(claims[claims["noise"] == "hum"])
    assert (summary.fails, summary.inconclusive, summary.decided_fraction) == (2, 1, pytest.approx(2 / 3))


def test_small_test_set_is_inconclusive():
    claims = build_claims(create_results({"cmn": 100, "pf-ar1": 0}, utterance_count=10))
    assert select_rows(claims, "pf").loc["4", "verdict"] == "inconclusive"


@pytest.mark.parametrize(("sign", "verdict"), [(1, "holds"), (-1, "fails")])
def test_survey_verdicts_follow_results(sign, verdict):
    offsets = dict.fromkeys(["cmn", "linear-mapping", "mllr"], 0) | {"vts": 9, "e-cmn": 9, "tracked": 20}
    offsets |= dict.fromkeys(["e-cmn-paper", "ann-mapping", "cmn+mllr"], -9)
    wers = {method: 40 + sign * offset for method, offset in offsets.items()}
    wers |= {"noisy-training": 35, "noisy-training+mllr": 30, "pmc": 36.5 if sign > 0 else 50}
    claims = build_claims(
        create_results(wers),
        traits={"tracked": ADAPTIVE},
        distortions={"cmn": 2.0, "vts": 1.0},
        clean_trained=["tracked", "vts"],
    )
    rows = select_rows(claims, "survey")
    assert set(rows.drop(["12c", "12d"])["verdict"]) == {verdict}
    assert list(rows.loc["14a", ["method", "baseline"]]) == ["noisy-training", "vts"]
    assert list(rows.loc["14b", ["method", "baseline"]]) == ["noisy-training+mllr", "tracked"]


def test_upper_bounds_and_outside_recognizers_take_no_part():
    results = create_results({"cmn": 40, "noisy-training": 20, "oracle": 5, "oracle+mllr": 4, "whisper+nr": 3})
    traits = dict.fromkeys(["oracle", "oracle+mllr"], MethodTraits(is_upper_bound=True))
    traits["whisper+nr"] = MethodTraits(is_outside_recognizer=True)
    claims = build_claims(results, traits=traits, distortions={"cmn": 2, "oracle": 1}, clean_trained=["cmn", "oracle"])
    assert select_rows(claims, "survey").loc["14a", "verdict"] == "holds"
    assert not claims["evidence"].str.contains("oracle|whisper").any()


def test_noise_named_all_stays_apart_from_mean():
    claims = build_claims(create_results({"cmn": 30, "pf-ar1": 10}, noises=("all", "hum"), utterance_count=100))
    assert not claims.duplicated(["claim", "family", "noise"]).any()


@pytest.mark.parametrize("noises", [(), ("hum", "hiss")])
@pytest.mark.parametrize("methods", [("whisper", "whisper+nr"), ("cmn", "pf-ar1")])
def test_step_writes_claims_for_any_study(tmp_path, noises, methods):
    results = Results(write_run(tmp_path, dict(zip(methods, (0, 5), strict=True)), noises))
    requires = "an outside recognizer" if "whisper" in methods else ""
    write_csv(
        tmp_path / "methods.csv", pd.DataFrame({"method": methods, "requires": requires, "is_upper_bound": False})
    )
    write_csv(tmp_path / "errors.csv", create_prediction_errors(noises))
    distortions = [tmp_path / method / f"{noise}.json" for method in methods if not requires for noise in noises]
    for path in distortions:
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(2 if path.parent.name == "cmn" else 1))
    judge_claims(
        utterances=tmp_path / "utterances.csv.gz",
        methods=tmp_path / "methods.csv",
        prediction_errors=tmp_path / "errors.csv",
        distortions=distortions,
        claims=tmp_path / "claims.csv",
        clean_trained_methods=[],
    )
    claims = read_csv(tmp_path / "claims.csv")
    assert list(claims.columns[:5]) == ["claim", "family", "noise", "verdict", "evidence"]
    assert summarize_verdicts(claims).tested_count == (6 if distortions else 0)
    if distortions:
        (difference,) = claims.query("method == 'pf-ar1' and noise == 'all' and family == 'pf'")["difference"]
        changes = [results.compute_wer("pf-ar1", noise) - results.compute_wer("cmn", noise) for noise in noises]
        assert float(difference) == pytest.approx(np.mean(changes), abs=0.05)
