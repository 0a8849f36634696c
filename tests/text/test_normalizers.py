import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noisetrack.errors import InputError
from noisetrack.text.normalizers import TextNormalizer, read_equivalents, tokenize_transcript


@pytest.mark.parametrize(
    ("first", "second", "language"),
    [
        ("STRASSE", "straße", None),
        ("ΚΟΣΜΟΣ", "κοσμος", None),
        ("İzmir", "izmir", None),
        ("KIZ İKİ", "k\u0131z iki", "tr-TR"),
        *((f"don{apostrophe}t", "don't", None) for apostrophe in "\u2019\u02bc\u2018\u00b4`\uff07\u2032"),
        ("o\u02bbzbek", "o'zbek", None),
        ("\ufb01ne \uff21\uff22 ｶﾞ և", "fine ab ガ եւ", None),
        ("cafe\u0301", "café", None),
        ("co\u00adop\u200ferate", "cooperate", None),
        ("\u22125 \u20135 (-5)", "-5 -5 -5", None),
        ("well\u2011known", "well-known", None),
        ("1½", "1 1/2", None),
        ("שָׁלוֹם", "שלום", "he"),
        ("كَتَـبَ ٣", "كتب 3", "ar"),
        ("<s> - Go! -> [door slam] <no speech> >> ++breath++ !SIL </s>", "go", None),
    ],
)
def test_spellings_of_one_word_are_equal(first, second, language):
    normalizer = TextNormalizer(language=language)
    assert normalizer.tokenize(first) == normalizer.tokenize(second) != ()


@pytest.mark.parametrize(
    "words",
    [
        ["5", "-5", "+5", "$5", "€5", "-$5", "5%", "5°", ".5", "<5", ">5", "#5", "±5"],
        ["c", "c++", "c#"],
        ["102", "10²", "10.2", "10/2", "10:2", "10 2"],
        ["a < b > c", "a > b < c", "a b c", "a c"],
        ["<n Alwld s>l", "<n Albnt s>l"],
        ["कल", "काल", "किल"],
        ["were", "we're"],
        ["si", "sí"],
    ],
)
def test_different_words_stay_different(words):
    assert len({TextNormalizer(language="he").tokenize(word) for word in words}) == len(words)


def test_training_words_keep_lower_case_spelling():
    text = "straße κόσμος l'eau well-known 3.5 four two"
    assert tokenize_transcript(text) == TextNormalizer("english", unit="character").split_words(text)
    assert tokenize_transcript(text) == tuple(text.split())


def test_character_unit_excludes_spaces_and_punctuation():
    assert TextNormalizer(unit="character").tokenize("น้ำ A。") == ("น", "้", "ำ", "a")


@settings(max_examples=200)
@given(st.text(max_size=30), st.sampled_from(["basic", "english", "none"]))
def test_tokens_do_not_depend_on_unicode_form(text, name):
    normalizer = TextNormalizer(name, unit="word")
    tokens = normalizer.tokenize(unicodedata.normalize("NFC", text))
    assert tokens == normalizer.tokenize(unicodedata.normalize("NFD", text))
    assert all(token.split() == [token] for token in tokens)


@pytest.mark.parametrize(
    "settings", [{"language": "Turkish"}, {"language": ""}, {"normalizer": "english", "language": "de"}]
)
def test_invalid_language_raises(settings):
    with pytest.raises(ValueError, match="language"):
        TextNormalizer(**settings)


@pytest.mark.parametrize("text", ["明天会下雨", "きょうはさむいです", "วันนี้อากาศดีมาก", "好的 我们明天再见面吧"])
def test_unspaced_text_requires_unit(text):
    with pytest.raises(InputError, match=r"ref.txt is written without spaces.*--unit character"):
        TextNormalizer().check_references([text], origin="ref.txt")
    assert TextNormalizer(unit="word").check_references([text], origin="ref.txt") == []


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("basic", "<s> It's $5, McCoy [noise] </s>", None),
        ("basic", "he said [to her] hello", "[to her]"),
        ("basic", "KIZ k\u0131z", "--language tr"),
        ("basic", "שָׁלוֹם", "--language he"),
        ("english", "four two seven", "string of digits"),
        ("english", "the cat (a tabby)", "parentheses"),
    ],
)
def test_reference_notices(name, text, expected):
    notices = TextNormalizer(name).check_references([text], origin="ref.txt")
    assert [expected in notice for notice in notices] == ([True] if expected else [])


def test_english_normalizer_failure_is_input_error():
    with pytest.raises(InputError, match="cannot process"):
        TextNormalizer("english").tokenize("9" * 5000)


def test_description_has_library_version():
    assert TextNormalizer(language="tr").describe() == "words, basic normalizer, language tr"
    assert "(whisper-normalizer 1." in TextNormalizer("english").describe()


def test_equivalents_merge_groups_and_match_whole_words():
    groups = (("okay", "OK"), ("ok", "o k"), ("alright", "all right"), ("里面", "裡面"))
    assert TextNormalizer(equivalents=groups).tokenize("O K, all right all book") == ("okay", "alright", "all", "book")
    assert "".join(TextNormalizer(unit="character", equivalents=groups).tokenize("在裡面 book")) == "在里面book"


@pytest.mark.parametrize("separator", [",", ", ", "\t", ";", " | ", " = ", " => "])
def test_equivalents_file_separators(tmp_path, separator):
    path = tmp_path / "spellings.txt"
    path.write_text(f"# comment, with a comma\nokay{separator}ok\r\n\nalright{separator}all right\n")
    assert read_equivalents(path) == (("okay", "ok"), ("alright", "all right"))


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "no spellings"), ("My list\nokay, ok", "line 1: expected at least 2"), ("1,000, thousand", "Quote")],
)
def test_invalid_equivalents_file_reports_cause(tmp_path, content, message):
    (tmp_path / "spellings.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        read_equivalents(tmp_path / "spellings.txt")
