import pytest

from services.text.languages import language_asked_for, language_of
from services.text.time_words import unsupported_times


@pytest.mark.parametrize(
    ("text", "code"),
    [("Merci, ça marche", "fr"), ("Obrigado, já funciona", "pt"), ("VPN error 809", "en")],
)
def test_jargon_counts_as_english(text, code):
    assert language_of(text) == code


@pytest.mark.parametrize(
    ("wish", "code"),
    [
        ("auf Französisch", "fr"),
        ("from German to English", "en"),
        ("polish it", None),
        ("ask if her keyboard is set to German", None),
    ],
)
def test_a_language_is_known_by_its_name_in_others(wish, code):
    assert language_asked_for(wish) == code


@pytest.mark.parametrize(
    ("sentence", "missing"),
    [
        ("Guten Morgen, am Mittwoch wissen wir mehr.", []),
        ("Lo arreglaremos mañana.", ["tomorrow"]),
        ("We hear on Wednesday 6 January.", []),
        ("We hear on Wednesday, January 6th.", []),
        ("We hear on February 6th.", ["on February 6th"]),
        ("Ce sera fait vendredi.", ["Friday"]),
        ("It will be done by the end of the week.", ["end of"]),
    ],
)
def test_a_day_must_be_in_the_source_in_some_language(sentence, missing):
    assert unsupported_times(sentence, "Vendor answers on Wed 6 Jan.")[:1] == missing


def test_a_date_is_known_again_in_its_translation():
    known = "Le profil arrive le 6 février."
    assert unsupported_times("It comes on February 6th.", known) == []
    assert unsupported_times("It comes on March 6th.", known) == ["on March 6th"]
