"""The workflow as Snakemake's users inspect and extend it."""

import json
import re
import subprocess
import sys

import pytest
from small_study import REPOSITORY, run_snakemake


def test_workflow_passes_the_linter(tmp_path):
    process = run_snakemake(tmp_path, "--lint")
    assert process.returncode == 0, process.stdout + process.stderr


def test_report_and_summary_show_figures_run_times_and_logs(finished_study, tmp_path):
    study = finished_study.copy_to(tmp_path / "copy")
    summary = study.try_run("--summary").stdout
    assert re.search(
        r"cmn/fan/5/hypotheses.tsv\t.*\tresults/small/logs/conditions/cmn/fan/5.log\tok\tno update", summary
    )
    assert study.try_run("--report", "snakemake.html").returncode == 0
    page = (study.directory / "snakemake.html").read_text()
    assert "fig3.png" in page
    assert re.search(r'"rule": "compensate_and_decode", "runtime"', page)


def test_documented_module_reruns_its_rule_when_extra_changes(study):
    snakefile = re.search(r"```python\n(.*?)```", (REPOSITORY / "docs/extending.md").read_text(), re.DOTALL)[1]
    (study.directory / "Snakefile").write_text(snakefile.replace("cabin.yaml", "inputs/small.yaml"))
    before = study.read_results()
    for top in (1, 2):
        study.configure(extra={"top": top})
        command = [sys.executable, "-m", "snakemake", "--cores", "2"]
        process = subprocess.run(command, cwd=study.directory, capture_output=True, text=True)
        assert process.returncode == 0, process.stderr
        assert "compensate_and_decode" not in process.stderr
        assert len((study.directory / "best.csv").read_text().splitlines()) == 1 + top
    assert study.read_results() == before


@pytest.fixture(scope="module")
def dag(tmp_path_factory):
    """Map each job, as its rule and wildcards, to the jobs that it depends on, directly or not."""
    directory = tmp_path_factory.mktemp("dag")
    enrolled = {"name": "enrolled", "like": "mllr", "adapt": {"supervised": True}}
    methods = ["cmn", "vts", "matched", "noisy-training", "ann-mapping", "tracked-adaptive", "decomposition", enrolled]
    settings = {"corpus": "fsdd", "noises": ["music"], "snrs": [3, 7], "seeds": [1, 2], "methods": methods}
    (directory / "s.yaml").write_text(json.dumps(settings))
    log = run_snakemake(directory, "--dry-run", "--configfile", "s.yaml").stdout
    assert not (directory / "results").exists()
    jobs = re.findall(r"input: (.*)\n +output: results/s/([^,\n]*)", log)
    inputs = {output: re.findall(r"results/s/([^,]*)", paths) for paths, output in jobs}

    def list_ancestors(path):
        return {ancestor for parent in inputs.get(path, ()) for ancestor in (parent, *list_ancestors(parent))}

    return {
        path: list_ancestors(path) for path in inputs if path.startswith(("conditions", "tuning", "models", "seeds"))
    }


def list_models(dag, method, snr=3):
    return {path for path in dag[f"conditions/{method}/music/{snr}/hypotheses.tsv"] if path.startswith("models")}


def test_missing_data_is_downloaded_first(dag):
    assert {"downloads/fsdd", "downloads/music"} <= dag["conditions/cmn/music/3/hypotheses.tsv"]


def test_training_and_tuning_never_depend_on_test_data(dag):
    upstream_paths = [path for path in dag if path.startswith(("models/", "tuning/"))]
    assert len(upstream_paths) > 30
    for path in upstream_paths:
        assert not any(re.match(r"speech/test|mixtures/test", ancestor) for ancestor in dag[path]), path


def test_methods_with_equal_training_share_a_recognizer(dag):
    assert list_models(dag, "cmn") < list_models(dag, "vts")
    assert list_models(dag, "cmn") < list_models(dag, "enrolled")


def test_only_the_upper_bound_is_trained_at_the_tested_snr(dag):
    assert list_models(dag, "noisy-training", 3) == list_models(dag, "noisy-training", 7)
    assert list_models(dag, "matched", 3) != list_models(dag, "matched", 7)


def test_another_seed_changes_only_the_mixtures(dag):
    replicate = dag["seeds/2/conditions/vts/music/3/hypotheses.tsv"]
    assert replicate - dag["conditions/vts/music/3/hypotheses.tsv"] == {"seeds/2/mixtures/test/music/3.npz"}
