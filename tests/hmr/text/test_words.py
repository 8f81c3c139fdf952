import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmr.text.sentences import PASSAGE_BYTES, passage_spans
from hmr.text.words import query_terms, terms
from tests.support.embedders import FakeEmbedder


@pytest.fixture(params=["with vectors", "keywords alone"])
def api(request, start):
    if request.param == "with vectors":
        return start()
    embedder = FakeEmbedder()
    embedder.may_load.clear()
    api = start(embedder, wait=False)
    request.addfinalizer(embedder.may_load.set)
    return api


def test_a_query_is_never_search_syntax(api):
    api.save_all(["Do not mount /srv/media at boot", "The cat sleeps at noon"])
    for query in ("NOT mount /srv/media?", 'boot: "media'):
        assert api.found(query)[0] == "Do not mount /srv/media at boot"
    for query in ("C++ (", "*", "a AND OR NEAR(", "\0", "terms:x ^y", "'; --", "%"):
        assert api.recall(query)["reasoning"]


def test_identifiers_find_their_own_note(api):
    right = "OPS-7731 was fixed in 4.12.3 by load_user_prefs"
    api.save_all(["OPS-7713 was fixed in 4.13.2 by save_user_prefs", right, "OPS-12 was fixed in 3.12.4 by user_load"])
    for query in ("OPS-7731", "4.12.3", "load_user_prefs", "ops 7731"):
        assert api.found(query)[0] == right


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("预算", "下周三在杭州开预算会议"),
        ("緑茶", "毎朝緑茶を飲みます"),
        ("회의", "내일 회의가 있습니다"),
        ("กาแฟ", "ฉันชอบดื่มกาแฟ"),
        ("चाय", "मुझे चाय पसंद है"),
        ("МОСКВА", "Москва далеко"),
        ("cafe", "The Café opens late"),
        ("c++", "We write C++ here"),
        ("user prefs", "Call loadUserPrefs first"),
        ("running", "She runs daily"),
    ],
)
def test_words_are_found_in_any_script(api, query, text):
    api.save_all(["我喜欢爬山", "昨日は雨でした", text, "Vitamin C helps", "मुझे खाना पसंद है"])
    assert api.found(query)[0] == text


@given(st.text(max_size=60))
def test_query_terms_are_index_terms(text):
    assert set(query_terms(text)) <= set(terms(text))
    assert all(term and " " not in term for term in terms(text))


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "字" * 90, "x" * 700, " " * 700, "Dr. Who! "]), max_size=40))
def test_passages_cover_every_word_once(pieces):
    text = "".join(pieces)
    found = passage_spans(text)
    assert "".join("".join(text[start:end].split()) for start, end in found) == "".join(text.split())
    assert all(len(text[start:end].encode()) <= PASSAGE_BYTES for start, end in found)
