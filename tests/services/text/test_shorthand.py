import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.text.shorthand import compound_initials, in_full

KNOWN = ["management", "medium", "printer", "print", "infrastructure", "scheduling"]


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("prntr", "printer"),
        ("prnt", "print"),
        ("mgmt", "management"),
        ("infrstrctr", "infrastructure"),
        ("mdm", None),
        ("schg", None),
        ("rntr", None),
        ("pint", None),
    ],
)
def test_a_word_is_known_by_most_of_its_consonants(word, meant):
    assert in_full(word, KNOWN) == meant


@given(st.from_regex(r"(?:[b-df-hj-np-tv-z][aeiou]{1,2}){4,8}", fullmatch=True))
def test_any_long_word_is_known_without_its_vowels(word):
    assert in_full("".join(each for each in word if each not in "aeiou"), [word]) == word


def test_only_a_compound_has_initials():
    assert list(map(compound_initials, ["firewall", "keyboard", "password"])) == ["fw", "kb", "pw"]
    others = ["storage", "printer", "monitoring", "identity", "incident", "security"]
    assert not any(map(compound_initials, others))
