import pytest
from hypothesis import given
from hypothesis import strategies as st

from loom.core.errors import NotFound, UsageError
from loom.index.index import Index
from loom.index.query import parse_query


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("明日は歯医者に行きます。", "歯医者はいつ？"),
        ("ﾊﾟｽﾎﾟｰﾄを更新", "パスポート"),
        ("我的猫很可爱", "猫"),
        ("新しいiPhoneを買った", "iphone"),
        ("여권을 갱신했다", "여권"),
        ("Мы купили новую машину, и она в гараже.", "где машина?"),
        ("Ο ΚΑΦΈΣ είναι έτοιμος", "καφες"),
        ("मेरी किताब मेज़ पर है", "किताब"),
        ("ذَهَبَ إلى المَدْرَسَة", "المدرسة"),
        ("שָׁלוֹם עולם", "שלום"),
        ("İSTANBUL'da kaldık", "istanbul"),
        ("Die Hauptstraße ist gesperrt", "HAUPTSTRASSE"),
        ("Cre\u0300me fraîche", "creme"),
        ("The ofﬁce Wi‑Fi doesn’t work", "office"),
        ("Donau\xaddampfer", "Donaudampfer"),
        ("Bees 🐝 swarmed", "🐝"),
        ("To be or not to be", "to be OR NOT"),
        ("Written in F# mostly", "F#"),
        ("Router at 192.168.1.1.", "192.168.1.1"),
        ("Mail ann@example.org", '"ann@example.org'),
        ("Set max_retries first", "title:max_retries* NEAR(^"),
    ],
)
def test_words_are_found_in_any_script_and_punctuation_is_not_syntax(box, text, query):
    box.write("1.md", text)
    box.write("2.md", "Unrelated filler.")

    with Index(box.vault()) as index:
        assert [match.hit.path for match in index.search(query)] == ["1.md"]


def test_any_text_is_a_valid_query_or_note_name(box):
    box.write("Walrus facts.md", "walrus")
    characters = st.characters() | st.sampled_from("\"'*^:(){}-+.#\0\udcff 猫ก\u0301")

    with Index(box.vault()) as index:

        @given(st.text(characters))
        def check(text):
            found = [match.hit.path for match in index.search(f"walrus {text}")]
            assert found == ["Walrus facts.md"] or (
                not found and parse_query(f"walrus {text}", lambda _: False).filters
            )
            with pytest.raises(NotFound):
                index.find(text)

        check()
        assert index.search("") == index.search("?!") == []


def test_a_query_past_the_limit_is_refused(box):
    with Index(box.vault()) as index, pytest.raises(UsageError, match="10,000 characters"):
        index.search("a" * 10_001)
