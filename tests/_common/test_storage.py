import numpy as np
import pytest

from noisetrack._common.files import replace_atomically
from noisetrack._common.storage import load_arrays, save_arrays
from noisetrack.errors import InputError


def test_arrays_round_trip(tmp_path):
    save_arrays(tmp_path / "a.npz", {"x": np.arange(3.0), "name": "año"})
    loaded = load_arrays(tmp_path / "a.npz")
    assert loaded["x"].tolist() == [0, 1, 2]
    assert str(loaded["name"]) == "año"


def test_failed_write_keeps_the_old_file_and_leaves_no_temporary_file(tmp_path):
    (tmp_path / "t.csv").write_text("old")
    with pytest.raises(OSError, match="disk"), replace_atomically(tmp_path / "t.csv") as temporary_path:
        temporary_path.write_text("half")
        raise OSError("disk full")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("t.csv", "old")]


@pytest.mark.parametrize("size", [0, 10, 500])
def test_truncated_file_is_named(tmp_path, size):
    save_arrays(tmp_path / "a.npz", {"x": np.zeros(999)})
    (tmp_path / "a.npz").write_bytes((tmp_path / "a.npz").read_bytes()[:size])
    with pytest.raises(InputError, match=r"a\.npz is damaged"):
        load_arrays(tmp_path / "a.npz")


def test_newer_format_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", format_version=99)
    with pytest.raises(InputError, match="Upgrade"):
        load_arrays(tmp_path / "a.npz")


def test_corrupt_array_is_named(tmp_path):
    save_arrays(tmp_path / "a.npz", {"x": np.ones(9999)})
    with (tmp_path / "a.npz").open("r+b") as file:
        file.seek(5000)
        file.write(bytes(64))
    with pytest.raises(InputError, match=r"a\.npz is damaged"):
        load_arrays(tmp_path / "a.npz")
