import hashlib
import os
import time

from noisetrack._common.digests import MISSING, digest_file


def test_file_replaced_with_its_old_size_and_time_gets_a_new_digest(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("one")
    time.sleep(0.06)  # Only then is the digest cached.
    assert digest_file(path) == hashlib.sha256(b"one").hexdigest()
    status = path.stat()
    path.write_text("two")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert digest_file(path) == hashlib.sha256(b"two").hexdigest()


def test_missing_file_and_pipe_have_no_digest(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert digest_file(tmp_path / "pipe") == digest_file(tmp_path / "gone") == MISSING
