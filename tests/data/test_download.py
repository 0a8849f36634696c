import hashlib
import io
import subprocess
import sys
import tarfile
import threading
from collections import Counter
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from noisetrack.data.download import download_source, fetch_url
from noisetrack.data.sources import ROOMS, Source
from noisetrack.errors import InputError

NOISE = b"noise" * 9999
TAKES = {"takes/a.wav": b"aaa", "takes/b.wav": b"bbb"}
INDEXED = {"ids": b"ana/1\nana/2\n", "wav/ana/1.wav": b"1", "wav/ana/2.wav": b"2"}


def compute_sha256(data):
    return hashlib.sha256(data).hexdigest()


def make_archive(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(f"repo-123/{name}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


REQUEST_COUNTS = Counter()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        corpus_archive = make_archive(TAKES | {"README": b"x", "../../escape": b"x"})
        bodies = {
            "/noise": NOISE,
            "/cut": NOISE,
            "/other": b"other",
            "/corpus": corpus_archive,
            "/indexed": make_archive(INDEXED | {"wav/../../escape.wav": b"x"}),
            "/nested": make_archive({f"audio/{name}": data for name, data in TAKES.items()} | {"takes/c.wav": b"x"}),
            "/partial": make_archive({"takes/a.wav": b"aaa"}),
        }
        REQUEST_COUNTS[self.path] += 1
        if self.path == "/flaky":
            if REQUEST_COUNTS["/flaky"] == 1:
                self.send_error(503)
                return
            self.path = "/cut" if REQUEST_COUNTS["/flaky"] == 2 else "/noise"
        body = bodies.get(self.path, b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:999] if self.path == "/cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def skip_retry_delays(monkeypatch):
    monkeypatch.setattr(fetch_url.retry, "sleep", lambda _: None)
    REQUEST_COUNTS.clear()


@pytest.fixture(scope="module")
def url():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def make_noise_source(address):
    return Source(address, "noise/hum/a.ogg", compute_sha256(NOISE))


def make_corpus_source(address):
    return Source(
        address, "digits", compute_sha256("".join(map(compute_sha256, TAKES.values())).encode()), tuple(TAKES)
    )


def read_tree(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.rglob("*") if path.is_file()
    }


def test_file_and_archive_reach_their_paths(tmp_path, url):
    download_source(make_noise_source(f"{url}/noise"), tmp_path / "data")
    download_source(make_corpus_source(f"{url}/corpus"), tmp_path / "data")
    assert read_tree(tmp_path) == {"data/noise/hum/a.ogg": NOISE} | {f"data/digits/{k}": v for k, v in TAKES.items()}
    download_source(make_noise_source(f"{url}/gone"), tmp_path / "data")  # Present data is not requested again.


def test_partial_corpus_is_completed_without_overwriting(tmp_path, url):
    (tmp_path / "digits/takes").mkdir(parents=True)
    (tmp_path / "digits/takes/a.wav").write_bytes(b"aaa")
    (tmp_path / "digits/notes").write_bytes(b"mine")
    download_source(make_corpus_source(f"{url}/corpus"), tmp_path)
    assert read_tree(tmp_path / "digits") == TAKES | {"notes": b"mine"}


@pytest.mark.parametrize(
    ("make_source", "path"),
    [
        (make_noise_source, "gone"),
        (make_noise_source, "cut"),
        (make_noise_source, "other"),
        (make_corpus_source, "other"),
        (make_corpus_source, "partial"),
    ],
)
def test_failure_leaves_no_files_and_names_url_and_path(tmp_path, url, make_source, path):
    source = make_source(f"{url}/{path}")
    with pytest.raises(InputError) as failure:
        download_source(source, tmp_path)
    assert source.url in str(failure.value)
    assert str(tmp_path / source.relative_path) in str(failure.value)
    assert list(tmp_path.iterdir()) == []


def test_altered_data_is_refused_and_kept(tmp_path, url):
    (tmp_path / "noise/hum").mkdir(parents=True)
    (tmp_path / "noise/hum/a.ogg").write_bytes(b"mine")
    with pytest.raises(InputError, match=r"SHA-256 mismatch .* expected .* got"):
        download_source(make_noise_source(f"{url}/noise"), tmp_path)
    assert read_tree(tmp_path) == {"noise/hum/a.ogg": b"mine"}


def test_index_lists_further_members(tmp_path, url):
    digest = compute_sha256("".join(map(compute_sha256, INDEXED.values())).encode())
    download_source(Source(f"{url}/indexed", "c", digest, ("ids",), ("ids",)), tmp_path)
    assert read_tree(tmp_path / "c") == INDEXED


def test_archive_subdirectory_is_unpacked(tmp_path, url):
    download_source(replace(make_corpus_source(f"{url}/nested"), archive_directory="audio/"), tmp_path)
    assert read_tree(tmp_path / "digits") == TAKES


def test_pattern_selects_members_and_missing_ones_are_restored(tmp_path, url):
    source = replace(make_corpus_source(f"{url}/corpus"), members=("takes/a.wav",), pattern="t*/b*", pattern_count=1)
    download_source(source, tmp_path)
    (tmp_path / "digits/takes/b.wav").unlink()
    download_source(source, tmp_path)
    assert read_tree(tmp_path / "digits") == TAKES


def test_urls_are_quoted_and_paths_are_not():
    source = next(source for source in ROOMS if source.relative_path == "rooms/College House Office.wav")
    assert source.url.endswith("/Rooms/Residential/College%20House/College%20House%20Office.wav")


def test_only_transient_failures_are_retried(tmp_path, url):
    with pytest.raises(InputError, match="404"):
        download_source(make_noise_source(f"{url}/gone"), tmp_path)
    download_source(make_noise_source(f"{url}/flaky"), tmp_path)
    assert REQUEST_COUNTS == {"/gone": 1, "/flaky": 3}
    assert read_tree(tmp_path) == {"noise/hum/a.ogg": NOISE}


@pytest.mark.parametrize(("function", "leftover_count"), [("requests.Response.close", 0), ("download.digest_files", 1)])
def test_sigkill_leaves_nothing_after_the_next_run(tmp_path, url, function, leftover_count):
    source = make_corpus_source(f"{url}/corpus")
    script = f"""
import os, pathlib, requests, signal
from noisetrack.data import download
from noisetrack.data.sources import Source
{function} = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
download.download_source({source!r}, pathlib.Path({str(tmp_path)!r}))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    assert len(list(tmp_path.iterdir())) == leftover_count
    download_source(source, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["digits"]
