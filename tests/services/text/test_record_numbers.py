import pytest

from services.text.record_numbers import prefix_of, record_numbers, spellings


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("inc0010001, then INC0010001 and SCTASK0010002", ["INC0010001", "SCTASK0010002"]),
        ("see chg 0030001 (or ritm-0010004)", ["CHG0030001", "RITM0010004"]),
        ("Acme Inc 2026, ZINC0010001, INC12, INC0010001x", []),
    ],
)
def test_numbers_are_found_once_each_as_servicenow_writes_them(text, numbers):
    assert record_numbers(text) == numbers


def test_a_short_number_is_also_tried_padded():
    assert spellings("kb 10023") == ["KB0010023", "KB10023"]


def test_only_a_whole_number_has_a_prefix():
    assert [prefix_of(text) for text in (" prb0040001 ", "PRB0040001 please")] == ["PRB", None]
