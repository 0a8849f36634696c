"""The commands of the manual's guides. test_installed.py runs add-method.md from a wheel."""

import re
import subprocess
import sys

import pytest
from manual import GUIDES, read_blocks, read_commands, read_files, read_transcripts
from small_study import REPOSITORY
from tone_study import RECOGNIZER, create_tone_study

from noisetrack.cli.main import main


def run_noisetrack(directory, *arguments):
    command = [sys.executable, "-m", "noisetrack", *arguments]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.mark.parametrize("guide", ["reproduce", "choose-denoiser", "score"])
def test_output_is_as_shown(guide, tmp_path, monkeypatch, capsys):
    (tmp_path / "results").symlink_to(REPOSITORY / "results")
    (tmp_path / "ref.csv").write_text(read_blocks("score", "csv")[0])
    (tmp_path / "hyp.txt").write_text(read_blocks("score", "text")[0])
    monkeypatch.chdir(tmp_path)
    ((arguments, expected_lines),) = read_transcripts(guide)
    assert main(arguments) == 0
    assert capsys.readouterr().out.splitlines()[: len(expected_lines)] == expected_lines


def test_reproduction_schedules_the_printed_filter(tmp_path):
    (arguments,) = read_commands("reproduce")
    target = "results/reproduction/conditions/pf-paper-ar1/traffic/10/hypotheses.tsv"
    assert target in run_noisetrack(tmp_path, *arguments, target, "--dry-run")


def test_comparison_of_methods_runs_on_other_speech(study):
    (study.inputs / "my fan.flac").rename(study.inputs / "road.mp3")
    text = read_files("compare-methods")["cabin.yaml"].replace("[road.mp3]", "[road.mp3], train_seconds: 9")
    (study.inputs / "cabin.yaml").write_text(f"{text}recognizer: {{units: words, states: 8, gaussians: 1, passes: 2}}")
    for arguments, expected_lines in read_transcripts("compare-methods"):
        lines = run_noisetrack(study.inputs, *arguments).strip().splitlines()
        assert lines[0].split() == expected_lines[0].split()
        assert sum("noisy-training+mllr  " in line for line in lines) == 1


def test_denoiser_study_schedules_each_enhancer(tmp_path):
    study = create_tone_study(tmp_path)
    (study.inputs / "hum.wav").rename(study.inputs / "road.mp3")
    text = read_files("choose-denoiser")["calls.yaml"].replace("openai/whisper-tiny", str(RECOGNIZER))
    (study.inputs / "calls.yaml").write_text(text)
    (arguments,) = read_commands("choose-denoiser")
    jobs = run_noisetrack(study.inputs, *arguments, "--dry-run")
    assert "tones+denoise/cabin/5/" in jobs
    assert "tones+spectral-subtraction/cabin/5/" in jobs


def test_links_lead_to_files_and_headings():
    pages = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("*/README.md"), *GUIDES.parent.rglob("*.md")]
    broken_links = []
    for page in pages:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor and target.exists() else []
            anchors = ["", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)]
            if not target.exists() or anchor not in anchors:
                broken_links.append((page.name, name, anchor))
    assert len(pages) > 20
    assert broken_links == []
