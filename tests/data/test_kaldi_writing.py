from urllib.parse import unquote

import kaldiio
import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from noisetrack.data.kaldi_ids import encode_kaldi_id
from noisetrack.data.kaldi_writer import append_matrix, build_speaker_tables


@given(st.text(min_size=1))
@example("a%20b")
@example("a/b\\c d\N{NO-BREAK SPACE}\n")
def test_encoded_id_is_one_reversible_token(name):
    token = encode_kaldi_id(name)
    assert token.split() == [token]
    assert not set(token) & set("/\\")
    assert unquote(token) == name


def test_valid_ids_are_unchanged():
    names = ["george-test-000", "josé_1.wav", "a+b=(c)", "語"]
    assert list(map(encode_kaldi_id, names)) == names


@given(st.dictionaries(st.text("ab-é1", min_size=1), st.sampled_from(["ana", "ana-b", "bo"]), min_size=1))
@example({f"{index:02}": "ab"[index % 2] for index in range(12)})
def test_speaker_tables_are_sorted_and_keep_speakers_distinct(speakers):
    tables = build_speaker_tables(speakers)
    by_utterance = sorted((name.encode(), speaker.encode()) for name, speaker in tables["utt2spk"].items())
    inverse = [
        (name.encode(), key.encode()) for key, names in sorted(tables["spk2utt"].items()) for name in names.split()
    ]
    assert inverse == by_utterance == sorted(by_utterance, key=lambda pair: pair[::-1])
    assert all(tables["utt2spk"][name].endswith(speaker) for name, speaker in speakers.items())


def test_sorted_speakers_are_not_renamed():
    assert build_speaker_tables({"b1": "bo", "a2": "ana", "a1": "ana"})["spk2utt"] == {"ana": "a1 a2", "bo": "b1"}


def test_archive_matches_kaldiio(tmp_path, rng):
    matrices = {"a": rng.random((5, 3), np.float32), "é": rng.random((4, 1), np.float32).T}
    kaldiio.save_ark(str(tmp_path / "expected.ark"), matrices, scp=str(tmp_path / "expected.scp"))
    with (tmp_path / "actual.ark").open("wb") as archive:
        offsets = [append_matrix(archive, key, matrix) for key, matrix in matrices.items()]
    assert (tmp_path / "actual.ark").read_bytes() == (tmp_path / "expected.ark").read_bytes()
    assert offsets == [int(line.rpartition(":")[2]) for line in (tmp_path / "expected.scp").read_text().splitlines()]
