from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noisetrack.errors import InputError
from noisetrack.scoring.transcript_alignment import align_transcripts
from noisetrack.scoring.transcript_pairs import read_transcript_pair
from noisetrack.scoring.transcripts import read_transcript_texts
from noisetrack.text.normalizers import tokenize_transcript


@pytest.fixture(scope="module")
def write_file(tmp_path_factory):
    directory = tmp_path_factory.mktemp("transcripts")

    def write(content, name="hyp.txt"):
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return directory / name

    return write


@pytest.mark.parametrize(
    "content",
    [
        "a-1 one two\na-2\né3 None\n",
        "a-1 one two\na-2\né3 None\n".encode("utf-16"),
        "\ufeffa-1\tOne,  two.\r\n\r\n\ufeffa-2 <unk> [door slam]\r\n  e\u03013 none",
        "# comment\ra-1 one two\ra-2\ré3 (none)\r",
        ";; a comment\nONE TWO (A-1)\n(a-2)\nnone( é3 ) \n",
        "<s> one two </s> (a-1 -4021)\n(null) (a-2 0)\nnone (é3 -7.5)\n",
        'Title\n\nUtterance ID;Transcript\na-1;"one; two"\na-2;\né3;None\n',
        "id\tspeaker\treference\thypothesis\na-1\ts\tx\tone two\na-2\ts\tx\t\né3\ts\tx\tnone\n",
        '{"id": "a-1", "text": "one two"}\n{"id": "a-2", "text": null}\n{"id": "é3", "text": "none"}',
        "a-1 1 0.5 0.1 two\na-1 1 0.1 0.1 one 0.9\na-2 1 0.0 0.1 <sil>\né3 1 0.0 0.1 none\n",
    ],
)
def test_formats_give_same_words(write_file, content):
    texts = read_transcript_texts(write_file(content), expected_ids=["a-1", "a-2"])
    words = {utterance_id: tokenize_transcript(text) for utterance_id, text in texts.items()}
    assert words == {"a-1": ("one", "two"), "a-2": (), "é3": ("none",)}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("hyp.txt", "\n \n", "has no transcripts"),
        ("hyp.txt", "a one\nb two\na three", "line 3: the id 'a' is also on line 1"),
        ("hyp.txt", "one (a)\ntwo (b)\nthree (c", "line 3: .* Add its id"),
        ("hyp.txt", "a one\nb t\0wo", "NUL bytes"),
        ("hyp.txt", "Decoded words\nu1 one\nu2 two", "line 1: .* title or a header"),
        ("hyp.tsv", "name\toutput\nu1\tone\nu2\ttwo", "line 1: .* title or a header"),
        ("hyp.tsv", "u1\tann\tone\nu2\tbo\ttwo", "no header"),
        ("hyp.csv", "id,text\nu1,one\nu1,two", "line 3: the id 'u1' is also on line 2"),
        ("hyp.csv", "name,text\nu1,one", "line 2: the row has no id"),
        ("hyp.csv", "id,text\n", "no transcripts"),
        ("hyp.jsonl", '// note\n{"id": 1, "text": "a"}\n{"id": 2, "text": "b"}', "before its first JSON line"),
        ("hyp.ctm", "f 1 0,5 0,1 one", "line 1: expected a time in seconds"),
        ("hyp.ctm", "f 1 0.5 0.1 one two", "line 1: .* one word"),
        ("hyp.ctm", "f 1 * * <ALT_BEGIN>\nf 1 0.5 0.1 one", "no <ALT_END>"),
        ("hyp.stm", "f 1 s 2.0 1.0 one", "line 1: END 1 is before START 2"),
    ],
)
def test_invalid_file_reports_path_and_cause(write_file, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_transcript_texts(write_file(content, name))


word_strategy = st.sampled_from(["One,", "l'eau", "-5", "None", "<unk>", "text", "世界", '"hi"', "a;b"])
transcript_strategy = st.lists(st.lists(word_strategy, max_size=4).map(" ".join), min_size=1, max_size=5)


@settings(max_examples=100)
@given(transcript_strategy, st.sampled_from(["{id} {text}", "{id}\t{text}", "{text} ({id})"]))
def test_written_transcripts_round_trip(write_file, texts, template):
    expected = {f"u{index}": text for index, text in enumerate(texts)}
    content = "\n".join(template.format(id=utterance_id, text=text) for utterance_id, text in expected.items())
    assert read_transcript_texts(write_file(content)) == expected


PIECES = [
    *"ab Σ1.,'\"-()<>[]{}/@\t\u00a0\u0301\u2028\ufeff\n\n\r",
    *("++a++", " (a)", " (b -1)", ";;", "{ a / b }", "id,text\n", '{"id": 1, "text": "a"}', "\nf 1 0.1 0.2 a"),
    *("\nf 1 s 0.0 1.0 a", "\nf 1 * * <ALT_BEGIN>", "\nf 1 * * <ALT>", "\nf 1 * * <ALT_END>", "\nu1 "),
]
content_strategy = st.binary(max_size=20) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(max_examples=400)
@given(
    content_strategy,
    st.none() | content_strategy,
    st.sampled_from([("txt", "txt"), ("csv", "csv"), ("stm", "ctm"), ("ctm", "ctm")]),
    st.sampled_from(["auto", "first-word", "none"]),
)
def test_arbitrary_files_raise_only_input_error(write_file, reference, hypothesis, suffixes, ids):
    reference_path = write_file(reference, f"ref.{suffixes[0]}")
    hypothesis_path = write_file(reference if hypothesis is None else hypothesis, f"hyp.{suffixes[1]}")
    with suppress(InputError):
        pair = read_transcript_pair(reference_path, hypothesis_path, ids=ids)
        align_transcripts(pair, list(pair.references), tokenize_transcript, costs="equal")
