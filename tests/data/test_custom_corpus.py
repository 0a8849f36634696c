from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from noisetrack.data import custom_corpus
from noisetrack.data.custom_corpus import find_audio_problems, read_corpus
from noisetrack.errors import InputError
from noisetrack.text.normalizers import TextNormalizer


@pytest.fixture(autouse=True)
def create_recordings(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    for name in ("a.wav", "b.wav", "c.wav"):
        soundfile.write(name, 0.1 * rng.standard_normal(16_000), 8000)
    soundfile.write("silent.wav", np.zeros(999), 8000)


def write_file(name, text):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_bytes(text.encode())
    return Path(name)


def write_manifests(**rows_by_part):
    return {part: write_file(f"{part}.csv", f"path,text,speaker\n{rows}") for part, rows in rows_by_part.items()}


def create_rows(speakers, row_count):
    return "".join(f"{index}.wav,a,{speakers[index % len(speakers)]}\n" for index in range(row_count))


def test_all_problems_are_listed_with_lines():
    soundfile.write("nan.wav", np.full(999, np.nan), 8000, "FLOAT")
    soundfile.write("long.flac", np.zeros(8000 * 121), 8000)
    soundfile.write("copy.flac", *soundfile.read("b.wav", dtype="int16"))
    Path("cut.wav").write_bytes(Path("c.wav").read_bytes()[:9000])
    rows = "b.wav,one\ngone.wav,one\nnan.wav,one\nsilent.wav,one\ncut.wav,one\nlong.flac,one\n"
    rows += "c.wav,...\nb.wav,tow\nc.wav,a,b"
    lists = write_manifests(train=rows, test="copy.flac,new")
    corpus = read_corpus(
        lists, lexicon=write_file("lexicon", "ONE W AH N\nTWO\n"), language_model=write_file("lm", "a")
    )
    problems = [*corpus.problems, *find_audio_problems(corpus.parts, 8000)]
    expected_problems = [
        ("train.csv, line 3:", "does not exist"),
        ("train.csv, line 4:", "NaN"),
        ("train.csv, line 5:", "silent"),
        ("train.csv, line 6:", "truncated"),
        ("train.csv, line 7:", "must last"),
        ("train.csv, line 8:", "empty"),
        ("train.csv, line 9:", "also on"),
        ("train.csv, line 9:", "'tow' is not in"),
        ("train.csv, line 10:", "more cells"),
        ("test.csv, line 2:", "same audio is in train"),
        ("lexicon, line 2:", "no phones"),
        ("lm", "lacks the"),
    ]
    assert len(problems) == len(expected_problems)
    for origin, message in expected_problems:
        assert any(problem.startswith(origin) and message in problem for problem in problems), (origin, message)


def test_limits_are_enforced(monkeypatch):
    lists = write_manifests(train="a.wav,one two\nb.wav,three", test="c.wav,one")
    monkeypatch.setattr(custom_corpus, "MAX_HOURS", 3 / 3600)
    assert "passes the limit" in next(find_audio_problems(read_corpus(lists).parts, 8000))
    monkeypatch.setattr(custom_corpus, "MAX_VOCABULARY", 2)
    with pytest.raises(InputError, match="3 different words"):
        read_corpus(lists)


def test_unknown_span_columns_are_not_read_as_whole_file():
    path = write_file("m.csv", "id,path,from_sample,text\nu1,a.wav,0,one\nu2,a.wav,8000,two\n")
    (problem,) = read_corpus({"test": path}).problems
    assert problem.startswith("m.csv, line 3: the same audio has another transcript")


def test_clips_without_speech_are_allowed_outside_train():
    lists = write_manifests(test="a.wav,one\nsilent.wav,\nb.wav,[noise]", dev="c.wav,one\nsilent.wav,")
    corpus = read_corpus(lists)
    assert [*corpus.problems, *find_audio_problems(corpus.parts, 8000)] == []
    assert "too few" in read_corpus(write_manifests(test="a.wav,\nb.wav,"), needs_dev=False).problems[0]


def test_speaker_keeps_first_spelling():
    lists = write_manifests(train="a.wav,a,'t Hooft\nb.wav,a,'T HOOFT", test="c.wav,a,'t hooft")
    assert {entry.speaker for entries in read_corpus(lists).parts.values() for entry in entries} == {"'t Hooft"}


def test_normalizer_decides_training_words():
    lists = write_manifests(test="a.wav,$5 Ab")
    (entry,) = read_corpus(lists, normalizer=TextNormalizer("none"), needs_dev=False).parts["test"]
    assert entry.words == ("$5", "Ab")


@pytest.mark.parametrize(("test_speaker", "expected_ids"), [("new", ["6.wav", "16.wav"]), ("A", ["7.wav", "14.wav"])])
def test_dev_held_out_of_train_is_stable(test_speaker, expected_ids):
    """Stored results depend on this choice."""
    parts = read_corpus(write_manifests(train=create_rows("aBcDeFgHiJ", 20), test=f"c.wav,a,{test_speaker}")).parts
    assert [entry.id for entry in parts["dev"]] == expected_ids
    assert len(parts["train"]) == 18


@pytest.mark.parametrize(("speakers", "shares_speakers"), [("abcdefghij", False), ("ab", True)])
def test_dev_is_held_out_of_test_without_train(speakers, shares_speakers):
    lists = write_manifests(test=create_rows(speakers, 50))
    parts = read_corpus(lists).parts
    assert {part: len(entries) for part, entries in parts.items()} == {"test": 40, "dev": 10}
    shared_speakers = {entry.speaker for entry in parts["dev"]} & {entry.speaker for entry in parts["test"]}
    assert bool(shared_speakers) == shares_speakers
    assert list(read_corpus(lists, needs_dev=False).parts) == ["test"]


TOKENS = [*',;\t"\n\r \0|(', "\n", "b.wav", "u", "1", "-1", "nan", "x" * 300, "é", "sox ", "[", "0.5"]


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(TOKENS), max_size=25).map("".join))
def test_arbitrary_text_gives_problems_that_name_their_file(text):
    for name in ("wav.scp", "text", "segments"):
        write_file(f"kaldi/{name}", f"u1{text}")
    manifest_path = write_file("m.csv", f"path,text,start,channel\n{text}\nmissing.wav,word,,")
    corpus = read_corpus({"train": manifest_path, "test": Path("kaldi")}, lexicon=write_file("lexicon", f"u1{text}"))
    problems = [*corpus.problems, *find_audio_problems(corpus.parts, 8000)]
    assert problems
    assert all(problem.startswith(("m.csv", "kaldi", "lexicon")) for problem in problems)
