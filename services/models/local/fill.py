"""Have the model fill in a JSON object, while code writes the keys and the punctuation."""

import json
import re
from collections.abc import Sequence

from services.models.local.draft import Draft, OutOfTokens, fitting
from services.models.local.grammar import (
    Grammar,
    alternatives,
    as_json,
    listed_values,
    one_of,
    resolved,
)
from services.models.structured import Schema


def fill_object(draft: Draft, root: Schema, lead: str = "") -> None:
    """Write `lead`, then an object that fits the schema, with its keys in the schema's order."""
    schema = resolved(root, root)
    fields: Schema = schema.get("properties", {})
    if not fields:
        if "properties" in schema:
            draft.write(lead + "{}")
        else:
            grammar = Grammar(root)
            whole = draft.generate(grammar.text(grammar.value(schema)), lambda text: False)
            if whole.cut_off:
                raise OutOfTokens
            draft.write(lead + whole.text)
        return
    names, required = list(fields), schema.get("required", [])
    openings = _next_keys(names, required, lead + "{", lead + "{}")
    name = openings[draft.pick(list(openings))]
    while name is not None:
        follows = _next_keys(names[names.index(name) + 1 :], required, ", ", "}")
        name = follows[_fill_value(draft, fields[name], root, list(follows))]


def _next_keys(
    names: Sequence[str], required: Sequence[str], before: str, closing: str
) -> dict[str, str | None]:
    """What may come next, as text: any key up to the next required one, or else the end."""
    follows: dict[str, str | None] = {}
    for name in names:
        follows[f"{before}{as_json(name)}:"] = name
        if name in required:
            return follows
    return follows | {closing: None}


def _fill_value(draft: Draft, schema: Schema, root: Schema, follows: Sequence[str]) -> str:
    """Write a value and what follows it, and return the latter.

    The two are generated together because one token, such as `",`, often spans both.
    """
    if values := listed_values(schema, root):
        options = {f" {as_json(value)}{follow}": follow for value in values for follow in follows}
        return options[draft.pick(list(options))]
    # A length limit makes a grammar slow to compile, so code applies it to plain strings.
    choices = alternatives(schema, root)
    longest = max((choice.get("maxLength", 0) for choice in choices), default=0)
    grammar = Grammar(root)
    value = grammar.value({"anyOf": [_unlimited(choice) for choice in choices]})

    def enough(text: str) -> bool:
        if parts := _split(text):
            return len(fitting(parts[1], follows)) == 1
        return bool(longest) and text.lstrip().startswith('"') and len(text) > longest + 2

    said = draft.generate(grammar.text(f'" " {value} {one_of(follows)}'), enough)
    parts = _split(said.text)
    if parts and len(left := fitting(parts[1], follows)) == 1:
        written = parts[0]
        if longest and written.startswith('"'):
            written = as_json(json.loads(written)[:longest])
        draft.write(f" {written}{left[0]}")
        return left[0]
    if not enough(said.text):
        raise OutOfTokens
    draft.write(f" {as_json(_closed(said.text, longest))}")
    return draft.pick(follows)


def _unlimited(schema: Schema) -> Schema:
    return {key: value for key, value in schema.items() if key != "maxLength"}


def _split(text: str) -> tuple[str, str] | None:
    """A finished value and the text after it. Only a comma or a brace shows a number is done."""
    text = text.lstrip()
    try:
        _, end = json.JSONDecoder().raw_decode(text)
    except ValueError:
        return None
    return (text[:end], text[end:]) if text[end : end + 1] in {",", "}"} else None


def _closed(unfinished: str, longest: int) -> str:
    """An overlong string, ended at a word."""
    body = re.findall(r'\\.|[^"\\]', unfinished.lstrip())
    text: str = json.loads('"' + "".join(body) + '"')
    return text if len(text) <= longest else text[: longest + 1].rsplit(" ", 1)[0][:longest]
