import pytest
from small_study import SmallStudy


@pytest.fixture(scope="session")
def finished_study(tmp_path_factory):
    """Read-only for tests."""
    study = SmallStudy.create(tmp_path_factory.mktemp("a study"))
    process = study.try_run("--cores", "2")
    assert process.returncode == 0, process.stderr
    (study.directory / "output.txt").write_text(process.stderr + process.stdout)
    return study


@pytest.fixture
def study(finished_study, tmp_path):
    """A copy elsewhere, without Snakemake's own metadata."""
    return finished_study.copy_to(tmp_path / "copy", ".snakemake")
