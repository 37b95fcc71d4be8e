"""Whatever a model prefers, the grammars and the filling leave it only replies that fit."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import validate

from services.models.local.draft import Draft
from services.models.local.engine import Completion, is_looping
from services.models.local.fill import fill_object


class Typist:
    """Stands in for the engine: it means to write `reply`, and is stopped as a model would be."""

    def __init__(self, reply):
        self.reply = reply
        self.typed = ""

    def encode(self, text):
        return list(text.encode())

    def complete(self, ids, max_tokens, grammar, enough):
        written = bytes(ids).decode()
        assert self.reply.startswith(written)
        text = ""
        for character in self.reply[len(written) :][:max_tokens]:
            text += character
            if enough(text):
                break
        self.typed += text
        return Completion(text, len(text), len(text) == max_tokens and not enough(text), 0)


SCHEMA = {
    "type": "object",
    "properties": {
        "title": {"type": "string"},
        "title_2": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        "level": {"enum": [1, 10, "1", "very high", "very low"]},
        "cost": {"type": "number"},
        "tags": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["level"],
}
TEXT = st.text('a"\\,}{: \né', max_size=8)
FIELDS = {
    "title": TEXT,
    "title_2": st.none() | TEXT,
    "cost": st.integers(-999, 999) | st.just(1.5),
    "tags": st.lists(TEXT, max_size=2),
}


@settings(max_examples=150)
@given(
    st.fixed_dictionaries(
        {"level": st.sampled_from(SCHEMA["properties"]["level"]["enum"])}, optional=FIELDS
    )
)
def test_any_object_that_fits_can_be_written(value):
    ordered = {name: value[name] for name in SCHEMA["properties"] if name in value}
    reply = json.dumps(ordered, ensure_ascii=False)
    draft = Draft(Typist(reply), "", 1000, lambda: False)

    fill_object(draft, SCHEMA)

    assert draft.text == reply
    validate(json.loads(draft.text), SCHEMA)


def test_required_keys_are_not_generated():
    typist = Typist('{"description": "Jam", "category": "hardware"}')
    fields = {"description": {"type": "string"}, "category": {"enum": ["hardware", "software"]}}
    schema = {"properties": fields, "required": list(fields)}
    fill_object(Draft(typist, "", 1000, lambda: False), schema)
    assert typist.typed == ' "Jam", "h'


def test_an_overlong_string_is_ended_at_a_word():
    draft = Draft(Typist('{"title": "The printer jams daily"}'), "", 1000, lambda: False)
    fill_object(
        draft, {"properties": {"title": {"type": "string", "maxLength": 14}}, "required": ["title"]}
    )
    assert draft.text == '{"title": "The printer"}'


@pytest.mark.parametrize(
    ("tokens", "looping"),
    [([9, *list(range(20)) * 3], True), (list(range(20)) * 2, False), ([0] * 20, False)],
)
def test_only_long_exact_repetition_counts_as_a_loop(tokens, looping):
    assert is_looping(tokens) == looping
