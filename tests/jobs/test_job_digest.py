from pathlib import Path

import pytest

import noisetrack
from noisetrack._common.source_digests import find_imported_files
from noisetrack.config.loading import load_study
from noisetrack.jobs import job_digest

PACKAGE = Path(noisetrack.__file__).parent


def find_package_file(name, importer):
    path = PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py")
    return [path] if path.is_file() else []


@pytest.mark.parametrize(
    ("module", "expected_methods"),
    [
        ("noise_estimation/particle_filter.py", {"pf-ar1"}),
        ("noise_estimation/stationary.py", {"vts", "pf-ar1"}),
        ("recognizers/hmm/model.py", {"cmn", "vts", "pf-ar1"}),
        ("report/style.py", set()),
    ],
)
def test_source_edit_affects_only_the_methods_that_import_it(tmp_path, monkeypatch, module, expected_methods):
    def digest_with_edit(path):
        return PACKAGE / module in find_imported_files(path, find_package_file)

    def digest_jobs(digest_source):
        monkeypatch.setattr(job_digest, "_digest_step", lambda step: digest_source(PACKAGE / f"jobs/steps/{step}.py"))
        monkeypatch.setattr(job_digest, "_digest_module", lambda name: digest_source(*find_package_file(name, None)))
        configs = load_study([tmp_path / "s.yaml"]).recognizers.items()
        return {name: job_digest.digest_job("compensate_and_decode", {}, {"c": config}) for name, config in configs}

    (tmp_path / "s.yaml").write_text("methods: [cmn, vts, pf-ar1]")
    changed_jobs = digest_jobs(digest_with_edit).items() - digest_jobs(lambda path: False).items()
    assert {name for name, _ in changed_jobs} == expected_methods


def test_import_scan_follows_lazy_and_nested_imports(tmp_path):
    (tmp_path / "top.py").write_text("lazy from first import x\ndef f():\n    import second")
    (tmp_path / "first.py").write_text("lazy import third")
    for name in ("second", "third", "unused"):
        (tmp_path / f"{name}.py").write_text("")
    paths = find_imported_files(tmp_path / "top.py", lambda name, _: tmp_path.glob(f"{name}.py"))
    assert {path.stem for path in paths} == {"top", "first", "second", "third"}
