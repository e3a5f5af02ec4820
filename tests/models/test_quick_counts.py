import numpy as np
import pytest
import sklearn
from parts import reviews
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import textward as tw
from textward.models import quick_counts
from textward.models.quick_counts import QuickVectorizer, counts_by_word

TEXTS = ["The film was great, great FUN", "café-goers\tloved the film", "was great", "ΟΔΟΣ ΟΔΟΣ.Σ x", "great fun it's"]
OTHERS = ["", "  a ", "the film", "was great fun", "cafe goers loved\nthe  film was great", "great", "fun \ud800 οδος"]


@pytest.mark.parametrize(
    "vectorizer",
    [
        CountVectorizer(),
        CountVectorizer(ngram_range=(2, 3), binary=True, lowercase=False),
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, strip_accents="unicode"),
        TfidfVectorizer(ngram_range=(1, 4), stop_words="english", norm="l1", dtype=np.float32),
        TfidfVectorizer(use_idf=False, norm=None, max_features=3),
    ],
)
def test_the_matrix_is_that_of_scikit_learn_in_any_batch(vectorizer, monkeypatch):
    monkeypatch.setattr(quick_counts, "_REMEMBERED_CHARACTERS", 40)
    assert counts_by_word(vectorizer.fit(TEXTS))
    quick = QuickVectorizer(vectorizer)
    for batch in ([""], TEXTS + OTHERS, *([text] for text in OTHERS), OTHERS[::-1]):
        ours, theirs = quick.transform(batch), vectorizer.transform(batch)
        assert (type(ours), ours.dtype) == (type(theirs), theirs.dtype)
        np.testing.assert_array_equal(ours.toarray(), theirs.toarray())


@pytest.mark.parametrize(
    "options", [{"analyzer": "char"}, {"token_pattern": r"\w+ \w+"}, {"tokenizer": list}, {"preprocessor": str.strip}]
)
@pytest.mark.filterwarnings("ignore:The parameter .token_pattern")
def test_tokens_that_may_span_spaces_are_left_to_scikit_learn(options):
    assert not counts_by_word(TfidfVectorizer(**options).fit(TEXTS))


def test_a_vectorizer_with_a_replaced_method_is_left_to_scikit_learn():
    vectorizer = CountVectorizer()
    vectorizer.build_analyzer = lambda: list
    assert not counts_by_word(vectorizer.fit(TEXTS))


def test_options_that_were_set_after_fitting_act_as_in_scikit_learn():
    vectorizer = TfidfVectorizer().fit(TEXTS).set_params(norm=None, sublinear_tf=True, use_idf=False)
    assert not (QuickVectorizer(vectorizer).transform(TEXTS) != vectorizer.transform(TEXTS)).nnz


def test_the_kind_of_sparse_matrix_is_the_one_that_scikit_learn_is_set_to_give():
    with sklearn.config_context(sparse_interface="sparray"):
        vectorizer = CountVectorizer().fit(TEXTS)
        assert type(QuickVectorizer(vectorizer).transform(TEXTS)) is type(vectorizer.transform(TEXTS))


@pytest.mark.parametrize("ngram_range", [(1, 2), (0, 2)])
def test_an_audit_has_the_same_records_with_quick_counts(ngram_range):
    pipeline = make_pipeline(TfidfVectorizer(ngram_range=ngram_range), LogisticRegression())
    pipeline.fit(*zip(*reviews(60), strict=True))
    quick, plain = (
        tw.audit(pipeline, reviews(8, seed=3), attacks="pwws", limits="stock", precision=precision).records
        for precision in ("auto", "float32")
    )
    assert quick == plain
    assert any(record.outcome == "fooled" for record in quick)
