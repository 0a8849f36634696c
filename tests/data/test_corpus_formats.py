import gzip
import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from noisetrack.data.audio_commands import AudioSource, parse_audio_command
from noisetrack.data.corpus_formats import read_recording_list
from noisetrack.errors import InputError

FUZZ_SETTINGS = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
MANIFEST = "path,text,speaker\naño 1.wav,dos años,ana\nb.wav,l'eau,bo\n"
RECORDING = {"id": "r", "sources": [{"type": "file", "channels": [0, 1], "source": "b.wav"}]}
SUPERVISION = {"id": "u", "recording_id": "r", "start": 0.5, "duration": 1, "channel": 1, "text": "Hi", "speaker": 7}


@pytest.fixture(autouse=True)
def enter_corpus_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("año 1.wav", "b.wav"):
        Path(name).touch()


def write_file(name, text=""):
    path = Path(name)
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def read_entries(path):
    manifest = read_recording_list(Path(path))
    assert manifest.problems == []
    assert all(entry.path.is_file() for entry in manifest.entries)
    return manifest.entries


def summarize_entries(path):
    return [(entry.id, entry.speaker, entry.words, entry.span, entry.channel) for entry in read_entries(path)]


@pytest.mark.parametrize(
    "text",
    [
        MANIFEST,
        MANIFEST.replace(",", ";"),
        "\ufeff" + MANIFEST.replace(",", "\t").replace("\n", "\r\n"),
        MANIFEST.replace("\n", "\r").replace(",", ", "),
        unicodedata.normalize("NFD", MANIFEST),
        'Corpus, v2\n\n" Speaker ",notes,TEXT,Path\n,,,\nana,x,"¡Dos, años!",./año 1.wav\n\nbo,,L\u2019eau.,b.wav,,',
    ],
)
def test_manifest_spellings_give_same_entries(text):
    assert summarize_entries(write_file("m.csv", text)) == [
        ("año 1.wav", "ana", ("dos", "años"), (0, None), None),
        ("b.wav", "bo", ("l'eau",), (0, None), None),
    ]


def test_ids_of_absolute_paths_omit_common_root():
    path = write_file("m.csv", "path,text\n/any/where/a/1.wav,x\n/any/where/b/1.wav,y")
    assert [entry.id for entry in read_recording_list(path).entries] == ["a/1.wav", "b/1.wav"]


@pytest.mark.parametrize(
    ("columns", "first_cells", "second_cells"),
    [
        ("start;end", "0;1,5", "61,5;62"),
        ("offset;duration", "0;1.5", "61.5;0.5"),
        ("Start (ms);End (ms)", "0;1500", "61500;62000"),
        ("start_ms;end_ms", "0;1500", "61500;62000"),
        ("begin_time;end_time", "0:00;0:01.5", "00:01:01.500;1:02"),
    ],
)
def test_span_columns(columns, first_cells, second_cells):
    path = write_file("m.csv", f"path;text;channel;{columns}\nb.wav;a;A;{first_cells}\nb.wav;b;1;{second_cells}\n")
    assert [(entry.id, entry.span, entry.channel) for entry in read_entries(path)] == [
        ("b.wav-c0-00000000", (0, 1.5), 0),
        ("b.wav-c1-00061500", (61.5, 62), 1),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,text,speaker,notes\nb,x, y,s\na,x,s\nc,x,s", "more cells"),
        ("path,text,start,end\nb,x,2,1", "not after its start"),
        ("path,text,start,end\nb,x,,1", "no start"),
        ("path,text,start\nb,x,soon", "start is 'soon'"),
        ("path,text,start (samples)\nb,x,8000", "is in 'samples'"),
        ("path,text,channel\nb,x,rear\nc,x,0", "channel is 'rear'"),
        ("path,text\n,x", "no path"),
    ],
)
def test_bad_row_is_reported_with_line(text, message):
    (problem,) = read_recording_list(write_file("m.csv", text)).problems
    assert problem.startswith("m.csv, line 2: ")
    assert message in problem


def test_common_voice():
    write_file("en/clips/1.mp3")
    (entry,) = read_entries(write_file("en/test.tsv", 'client_id\tpath\tsentence\taccents\nc1\t1.mp3\t"One.\tIrish\n'))
    assert (entry.id, entry.speaker, entry.text, entry.words) == ("1.mp3", "c1", '"One.', ("one",))
    assert entry.attributes == {"accents": "Irish"}


def test_audiofolder():
    write_file("test/data/1.flac")
    write_file("test/metadata.csv", "file_name,transcription,channel\ndata/1.flac,One,telephone\n")
    assert summarize_entries("test") == [("data/1.flac", "unknown", ("one",), (0, None), None)]


def test_nemo_duration_is_a_span_only_with_offset():
    records = [
        {"audio_filepath": "b.wav", "duration": 1.5, "text": "a"},
        {"audio_filepath": "año 1.wav", "offset": 2, "duration": 1.5, "text": "b"},
    ]
    entries = read_entries(write_file("m.json", "\n".join(map(json.dumps, records))))
    assert [entry.span for entry in entries] == [(0, None), (2, 3.5)]


def test_librispeech_directory():
    write_file("dev-clean/84/12/84-12.trans.txt", "84-12-0000 GO ON\n")
    write_file("dev-clean/84/12/._84-12.trans.txt", "metadata")
    write_file("dev-clean/84/12/84-12-0000.flac")
    assert summarize_entries("dev-clean") == [("84-12-0000", "84", ("go", "on"), (0, None), None)]
    write_file("dev-clean/85/1/85-1-0000.flac")
    (problem,) = read_recording_list(Path("dev-clean")).problems
    assert "85-1-0000.flac has no line" in problem


@pytest.mark.parametrize("name", ["data", "data/x_recordings_dev.jsonl.gz", "data/x_supervisions_dev.jsonl.gz"])
def test_lhotse_recordings_and_supervisions(name):
    write_file("data/x_recordings_dev.jsonl.gz", json.dumps(RECORDING))
    write_file("data/x_supervisions_dev.jsonl.gz", json.dumps(SUPERVISION))
    assert summarize_entries(name) == [("u", "7", ("hi",), (0.5, 1.5), 1)]


def test_lhotse_cut_offsets_its_supervisions_and_refuses_transforms():
    cut = {"start": 10, "channel": 1, "recording": RECORDING, "supervisions": [SUPERVISION], "type": "MonoCut"}
    assert summarize_entries(write_file("cuts.jsonl", json.dumps(cut))) == [("u", "7", ("hi",), (10.5, 11.5), 1)]
    cut["recording"] = RECORDING | {"transforms": [{"name": "Speed"}]}
    (problem,) = read_recording_list(write_file("cuts.jsonl", json.dumps(cut))).problems
    assert problem.startswith("cuts.jsonl, line 1: recording.transforms")


def test_kaldi_segments_channels_and_problems():
    write_file("data/train/wav.scp", "r1 año 1.wav\nr2 touch ran |\nr3 sph2pipe -f wav -c 2 b.wav |\n")
    segments = "u1 r1 0.5 1.25 1\nu2 r2 0 1\nu3 r1 2 1\nu4 r3 1.5 -1\nu5 r1 0 1\n"
    write_file("data/train/segments", segments)
    write_file("data/train/text", "u1 DOS\nu2 a\nu3 b\nu4 c\nu6 d\n")
    write_file("data/train/utt2spk", "".join(f"u{index} Ana\n" for index in range(1, 7)))
    manifest = read_recording_list(Path("data/train"))
    assert [(entry.path, entry.speaker, entry.span, entry.channel) for entry in manifest.entries] == [
        (Path("año 1.wav").absolute(), "Ana", (0.5, 1.25), 1),
        (Path("b.wav").absolute(), "Ana", (1.5, None), 1),
    ]
    origins = [problem.partition(":")[0].removeprefix("data/train/") for problem in manifest.problems]
    assert origins == ["segments, line 5", "wav.scp, line 2", "segments, line 3", "text, line 5"]
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("command", "channel"),
    [
        ("flac -c -d -s 'a b' |", None),
        ("/usr/bin/flac -cds --silent a\\ b|", None),
        ('tools/sph2pipe_v2.5/sph2pipe -f wav -p -c 1 "a b" |', 0),
        ("sox 'a b' -t wav -r 16000 -b 16 -e signed-integer -c 1 - |", None),
        ("sox -t sph 'a b' -t wav - remix 2 |", 1),
        ("sph2pipe -f wav -c 2 'a b' | sox -R -t wav - -r16k -t wav - |", 1),
    ],
)
def test_decoding_command_names_file_and_channel(command, channel):
    assert parse_audio_command(command) == AudioSource("a b", channel)


@pytest.mark.parametrize(
    "command",
    [
        "sox a -t wav - speed 0.9 |",
        "sox a -t wav - remix 1,2 |",
        "sox -v 2 a -t wav - |",
        "sox -r 8000 a -t wav - |",
        "sox a b -t wav - |",
        "flac -cd --skip=100 a |",
        "flac -cd a; touch b |",
        "flac -cd a | wav-reverberate - - |",
        "sph2pipe -t 1:2 a |",
        "flac 'a |",
        "|",
    ],
)
def test_other_commands_and_effects_are_refused(command):
    with pytest.raises(InputError, match="none is ever run"):
        parse_audio_command(command)


@FUZZ_SETTINGS
@given(st.lists(st.sampled_from("sox flac sph2pipe | - -c -t -f 1 0 a ' remix --rate".split()), max_size=7))  # noqa: SIM905
def test_arbitrary_command_gives_source_or_input_error(tokens):
    try:
        source = parse_audio_command(" ".join(tokens))
    except InputError:
        return
    assert source.channel in (None, 0)


@FUZZ_SETTINGS
@given(
    st.sampled_from([*SUPERVISION, "sources", "transforms", "custom"]),
    st.sampled_from([None, -1, 0, float("nan"), "", "\0", [], [5], {}, [{}], [0, 1]]),
)
def test_arbitrary_lhotse_value_gives_entry_or_problem(key, value):
    write_file("recordings.jsonl", json.dumps(RECORDING | {key: value}))
    manifest = read_recording_list(write_file("supervisions.jsonl", json.dumps(SUPERVISION | {key: value})))
    assert bool(manifest.entries) != bool(manifest.problems)
