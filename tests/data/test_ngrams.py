import gzip
import math
from itertools import product
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from noisetrack.data.arpa import read_arpa
from noisetrack.data.language import Language, read_language
from noisetrack.data.ngrams import END, START, Ngrams
from noisetrack.errors import InputError

ARPA = """A comment that names the sections:
\\1-grams:
p_1 wd_1 bo_wt_1

\\data\\
ngram 1=6
ngram 2=3

\\1-grams:
-99 <s> -0.5
-1 </s>
-2 <UNK>
-0.4 YES -0.2
-0.7 NO
-1.5 NOSE

\\2-grams:
-0.1 <s> YES
-0.3 YES NO 0
-0.6 YES </s>

\\3-grams:
-0.1 <s> YES NO
\\end\\
"""


@pytest.fixture
def read_model(tmp_path):
    def read_text(text):
        (tmp_path / "lm").write_bytes(text.encode())
        return read_arpa(tmp_path / "lm")

    return read_text


def test_arpa_sentence_probabilities_use_backoff(read_model):
    model = read_model(ARPA)
    assert model.words == ["yes", "no", "nose"]
    assert model.compute_log_probability(["yes", "no"]) / math.log(10) == pytest.approx(-0.1 - 0.3 - 1)
    assert model.compute_log_probability(["no", "yes", "yes"]) / math.log(10) == pytest.approx(-1.2 - 0.4 - 0.6 - 0.6)
    assert not model.is_flat
    assert read_model("\ufeff" + ARPA.upper().replace(" ", "\t").replace("\n", " \r\n")) == model


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ARPA.partition("\\3")[0], "cut short"),
        (ARPA.replace("-0.7", "-0,7"), "line 14: .* decimal points"),
        (ARPA.replace("-0.7", "0.7"), "line 14"),
        (ARPA.replace("-0.7", "nan"), "line 14"),
        (ARPA.replace("YES NO 0", "YES"), "line 19"),
        ("yes no", "ARPA text"),
    ],
)
def test_malformed_arpa_is_refused_with_cause(read_model, text, cause):
    with pytest.raises(InputError, match=cause):
        read_model(text)


TOKENS = [
    "\n",
    "\n",
    "\\1-grams:\n",
    "\\2-grams:\n",
    "-1 a",
    "-1 a b",
    "-2 <s> a",
    "-inf",
    "9e999",
    "</s>",
    "a",
    "0",
    "\0",
]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(TOKENS), max_size=14).map(" ".join))
def test_arbitrary_text_gives_finite_model_or_input_error(read_model, text):
    try:
        model = read_model(f"\\data\\\n\\1-grams:\n-1 b\n{text}\n\\end\\")
    except InputError as error:
        assert ", line " in str(error)
    else:
        assert all(math.isfinite(model.compute_log_probability(pair)) for pair in product(model.words, repeat=2))
        assert all(successors.keys() <= model.unigrams.keys() for successors in model.bigrams.values())


@given(st.lists(st.lists(st.sampled_from("abcd"), max_size=5), min_size=1, max_size=8), st.sampled_from([1, 2]))
def test_counted_models_sum_to_one_after_each_word(transcripts, order):
    model = Ngrams.estimate(transcripts, order)
    for history in [START, *model.words]:
        successors = model.bigrams.get(history, {})
        backoff = model.backoffs.get(history, 0)
        scores = [successors.get(word, backoff + model.unigrams[word]) for word in [*model.words, END]]
        assert sum(map(math.exp, scores)) == pytest.approx(1)


def test_unseen_word_requires_trained_phones(read_model, tmp_path):
    read_model(ARPA)
    lexicon = Path(tmp_path, "lexicon")
    for phones, vocabulary in (("n o s", {"yes", "no", "nose"}), ("n o z", {"yes", "no"})):
        lexicon.write_text(f"yes y e s\nno n o\nnose {phones}\n")
        language = read_language(lexicon, tmp_path / "lm", {"yes": "", "no": ""}, [])
        assert set(language.ngrams.words) == language.pronunciations.keys() == vocabulary
        assert Language.from_json(language.to_json()) == language


def test_unused_orders_and_low_bigrams_are_reported(tmp_path):
    def read_notices(text):
        (tmp_path / "lm.gz").write_bytes(gzip.compress(text.encode()))
        notices = []
        read_language(None, tmp_path / "lm.gz", {"yes": "", "no": ""}, [], notices=notices)
        return notices

    (notice,) = read_notices(ARPA)
    assert "Not used: 1 3-gram." in notice
    bigram_model = ARPA.replace("-0.1 <s> YES NO\n", "")
    assert read_notices(bigram_model) == []
    (notice,) = read_notices(bigram_model.replace("-0.3 YES NO", "-99 YES NO"))
    assert "1 bigram with a lower probability" in notice
    assert "'yes no'" in notice
