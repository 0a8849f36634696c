import subprocess
import sys

from noisetrack.cli.main import main


def test_methods_are_listed_with_their_sources(capsys):
    assert main(["methods"]) == 0
    assert any(line.startswith("pmc ") and "Gales and Young" in line for line in capsys.readouterr().out.splitlines())


def test_the_command_line_starts_without_numpy():
    code = "import sys, noisetrack.cli.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
