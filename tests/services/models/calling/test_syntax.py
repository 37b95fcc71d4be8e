from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.agent.playbooks.registry import PLAYBOOKS
from services.agent.tools.registry import TOOLS
from services.models.calling import quotes
from services.models.calling.syntax import Call, format_calls, parse_calls, parse_examples

NAMES = st.from_regex(r"[a-z]{1,5}_[a-z]{1,5}", fullmatch=True)
VALUES = st.text() | st.booleans() | st.integers(0, 999) | st.lists(st.text(), max_size=3)
CALLS = st.builds(
    Call,
    name=NAMES,
    subject=st.none() | NAMES,
    arguments=st.dictionaries(NAMES, VALUES, max_size=3),
)


@given(st.lists(CALLS, min_size=1, max_size=3))
def test_calls_read_back_as_they_were_written(calls):
    assert parse_calls(format_calls(calls)) == calls


@given(st.text() | st.text('ab_()=,;" [].1\n\\'))
def test_any_other_text_is_refused_with_one_kind_of_error(text):
    with suppress(ValueError):
        assert parse_calls(text)


@pytest.mark.parametrize("text", ["os.system('x')", "f(x=g())", "f(a, b)", "import os", ""])
def test_only_plain_calls_are_taken(text):
    with pytest.raises(ValueError, match=r"call|value"):
        parse_calls(text)


def test_an_example_may_have_several_lines_of_calls():
    (example,) = parse_examples('do it\n    one(this, a="x",\n    b=2); two()')
    assert example.message == "do it"
    assert format_calls(example.calls) == 'one(this, a="x", b=2); two()'


def test_every_example_is_a_call_that_its_message_allows():
    tools = TOOLS | PLAYBOOKS
    for example in (each for tool in tools.values() for each in tool.parsed_examples):
        for call in example.calls:
            for name, value in call.arguments.items():
                if tools[call.name].parameters[name].is_quotation:
                    assert value in example.message, example
                    assert quotes.original(quotes.abridged(value), example.message) == value


@given(st.text(min_size=1), st.data())
def test_any_stretch_that_the_model_is_shown_is_found_in_what_was_typed(text, data):
    pieces = quotes.pieces_read(text)
    start = data.draw(st.integers(0, len(pieces)))
    quotation = "".join(pieces[start : data.draw(st.integers(start, len(pieces)))]).strip()
    if quotation:
        typed = quotes.original(quotation, text)
        assert typed in text
        assert quotes.as_shown(typed) == quotation


def test_a_quotation_across_what_the_model_did_not_read_is_whole():
    log = " ".join(f"line{number}" for number in range(5000))
    assert len(quotes.pieces_read(f"note: {log}")) < 500
    assert quotes.original("line0 line1 ... line4998 line4999", f"note: {log}") == log


def test_mended_spelling_still_gives_the_users_words_and_invention_gives_none():
    typed = "note the prnter was restarted twice"
    assert quotes.original("The printer was restarted", typed) == "the prnter was restarted"
    assert quotes.original("Replaced the toner", typed) is None
