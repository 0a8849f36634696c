import shlex
import subprocess
import sys

import pytest

from noisetrack.cli.main import _build_parser


@pytest.mark.parametrize("command", ["compare", "score", "export"])
def test_help_loads_nothing_heavy_and_its_examples_parse(command):
    words = [sys.executable, "-X", "importtime", "-m", "noisetrack", command, "--help"]
    shown = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "numpy" not in shown.stderr
    examples = [shlex.split(line.partition(">")[0])[1:] for line in shown.stdout.split("examples:\n")[1].splitlines()]
    assert {_build_parser().parse_args(example).command for example in examples} == {command}
