import pytest

from noisetrack.data.pronunciations import read_pronunciations


@pytest.fixture
def read_lexicon(tmp_path):
    def read_text(text):
        (tmp_path / "lexicon").write_text(text)
        problems = []
        pronunciations = read_pronunciations(tmp_path / "lexicon", problems)
        assert problems == []
        return {word: [" ".join(phones) for phones in variants] for word, variants in pronunciations.items()}

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        ";;; a comment\nONE  w ah n\nTWO(1)  t uw # a note\n<sil> SIL\n",
        '"one"\t"1E+00"\t"w ah n"\n"two"\t"1"\t"t uw"',
        "one 1.0 w ah n\ntwo 1 t uw",
        "one\t1\t0.2\t1.0\t1e-05\tw ah n\ntwo\t0.99\t0\t1\t1\tt uw",
        "ONE [one] w ah n\nTWO [] 1 t uw",
        "ONE [ONE] w ah n sp\nONE [ONE] w ah n sil\nTWO [TWO] 0.5 t uw sp\n<s> [] sil",
        "one\tw ah n\none two\tw ah n t uw\ntwo\tt uw",
    ],
)
def test_lexicon_dialects_give_same_phones(read_lexicon, text):
    assert read_lexicon(text) == {"one": ["w ah n"], "two": ["t uw"]}


@pytest.mark.parametrize(
    ("text", "message"), [("one n/a 0.2 w ah n", "'0.2' is no phone"), ("one;w ah n", "no pronun")]
)
def test_misplaced_numbers_and_separators_are_reported(tmp_path, text, message):
    (tmp_path / "lexicon").write_text(text)
    problems = []
    read_pronunciations(tmp_path / "lexicon", problems)
    assert len(problems) == 1
    assert message in problems[0]


def test_variants_are_kept_once(read_lexicon):
    assert read_lexicon("A\tAH\nA(2)  EY\na AH\n") == {"a": ["AH", "EY"]}


def test_punctuated_headword_is_only_a_fallback(read_lexicon):
    assert read_lexicon("WALRUS' a z\nWALRUS a\n\\'EM m\nIT'S i") == {"walrus": ["a"], "em": ["m"], "it's": ["i"]}


def test_numbers_that_are_phones_are_kept(read_lexicon):
    assert read_lexicon("oeuf 9 f\ny 1\nty t 1") == {"oeuf": ["9 f"], "y": ["1"], "ty": ["t 1"]}
    assert read_lexicon("one 1 5 7 2 3\ntwo 12 4") == {"one": ["1 5 7 2 3"], "two": ["12 4"]}
