import pytest

from services.text.numbers import with_digits


@pytest.mark.parametrize(
    ("text", "digits"),
    [
        ("twelve and three", "12 and 3"),
        ("two hundred and five times sixty-four", "205 times 64"),
        ("a thousand over seventeen", "1000 over 17"),
        ("someone often", "someone often"),
    ],
)
def test_numbers_in_words_become_digits(text, digits):
    assert with_digits(text) == digits
