from noisetrack._common.files import remove_temporary_files
from noisetrack.data.audio import list_audio_files


def test_only_the_files_own_temporary_files_are_removed(tmp_path):
    for name in (".77.5.npz", ".78.2.5.npz", "5.npz"):
        (tmp_path / name).touch()
    remove_temporary_files(tmp_path / "5.npz")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".78.2.5.npz", "5.npz"]


def test_audio_is_listed_through_links_and_only_once(tmp_path):
    for name in ("clips", "other"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.wav").touch()
    (tmp_path / "clips/link").symlink_to(tmp_path / "other")
    (tmp_path / "clips/loop").symlink_to(tmp_path / "clips")
    assert [path.name for path in list_audio_files(tmp_path / "clips")] == ["clips.wav", "other.wav"]
