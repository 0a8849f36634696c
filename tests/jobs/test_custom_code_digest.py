from importlib.metadata import version

from noisetrack.custom_code.dependencies import digest_custom_code, list_library_versions


def test_weights_in_a_directory_that_the_code_names_change_the_digest(tmp_path):
    (tmp_path / "asr.py").write_text("MODEL = 'my-model'")
    (tmp_path / "my-model").mkdir()
    digests = set()
    for weights in (b"old", b"retrained"):
        (tmp_path / "my-model/model.bin").write_bytes(weights)
        digests.add(digest_custom_code(str(tmp_path / "asr.py"), {}, tmp_path))
    assert len(digests) == 2


def test_digest_ignores_the_files_that_the_code_writes(tmp_path):
    (tmp_path / "asr.py").write_text('open("calls.txt", "a"), open("words.txt"), print("asr.log")')

    def digest_after_writing(*names):
        for name in names:
            (tmp_path / name).write_text("x")
        return digest_custom_code(str(tmp_path / "asr.py"), {}, tmp_path)

    assert digest_after_writing() == digest_after_writing("calls.txt", "asr.log") != digest_after_writing("words.txt")


def test_libraries_of_the_code_and_its_siblings_are_listed(tmp_path):
    (tmp_path / "asr.py").write_text("import os, helper, missing_library\nfrom numpy import fft")
    (tmp_path / "helper.py").write_text("lazy import sklearn")
    expected = tuple(f"{name}=={version(name)}" for name in ("numpy", "scikit-learn"))
    assert list_library_versions(str(tmp_path / "asr.py")) == expected
