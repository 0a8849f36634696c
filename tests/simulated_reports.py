"""Simulated results and descriptions of studies, for tests of the report and its figures."""

from itertools import product

import numpy as np
import pandas as pd

from noisetrack.report.enhancers import EnhancedMethod
from noisetrack.report.page import render_report
from noisetrack.report.study_description import MethodDescription, StudyDescription
from noisetrack.report.study_tables import StudyTables
from noisetrack.scoring.results import Results

VARIABLE_ERRORS = np.tile([0, 8], 20)
"""Error counts that vary so much between utterances that unpaired intervals are wide."""


def create_results(errors_by_method, *, noises=("fan",), snrs=("0", "10"), rooms=()):
    """Return results on utterances of 10 words. A method's errors are an array, or a function of the noise and SNR."""
    conditions = [("clean", ""), *product(noises, snrs), *product(rooms, [""])]
    rows = [
        (method, *condition, 10, error_count, 0, 0)
        for method, errors in errors_by_method.items()
        for condition in conditions
        for error_count in (errors(*condition) if callable(errors) else errors)
    ]
    columns = ["method", "noise", "snr", "words", "substitutions", "deletions", "insertions"]
    return Results(pd.DataFrame(rows, columns=columns))


def create_enhancer_tables(**conditions):
    """Return the tables of a study with no GMM-HMM, in which one enhancer helps, one hurts and one does nothing."""
    changes = {"good": -1, "bad": 1, "idle": 0}
    errors = {"asr": VARIABLE_ERRORS + 1} | {f"asr+{name}": VARIABLE_ERRORS + 1 + changes[name] for name in changes}
    results = create_results(errors, **conditions)
    gains = [(*key, f"{4 + float(key[2] or 0) / 5}", "0.05") for key in results.conditions if key[1] != "clean"]
    loops = [("asr+bad", noise, snr, "looped_utterances", "2.0000") for _, noise, snr in results.conditions[:2]]
    return StudyTables(
        results,
        enhanced_methods=[EnhancedMethod(f"asr+{name}", name, "asr") for name in changes],
        enhancement=pd.DataFrame(gains, columns=["method", "noise", "snr", "si_sdr_gain_db", "stoi_gain"]),
        diagnostics=pd.DataFrame(loops, columns=["method", "noise", "snr", "measure", "mean"]),
    )


def render_page(tables, *, figures=None, notices=(), upper_bounds=()):
    methods = {method: MethodDescription(f"What {method} does") for method in tables.results.methods}
    settings = {"corpus": "own", "split": "test"}
    study = StudyDescription("study", "Caption", "test speech", [], methods, settings, settings, upper_bounds)
    return render_report(study, tables, figures or {}, notices=notices, versions={"noisetrack": "1"})
