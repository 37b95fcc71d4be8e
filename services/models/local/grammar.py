"""JSON schemas as EBNF grammars. The runtime's own let a model spend tokens on white space."""

import json
from collections.abc import Iterable
from typing import Any

from services.models.structured import Schema

BASICS = r"""
char ::= [^"\\\x00-\x1f] | "\\" ["\\/nt]
string ::= "\"" char* "\""
digits ::= "0" | [1-9] [0-9]*
integer ::= "-"? digits
number ::= integer ("." [0-9]+)?
boolean ::= "true" | "false"
null ::= "null"
any ::= string | number | boolean | null | "[" (any (", " any)*)? "]" | object
object ::= "{" (string ": " any (", " string ": " any)*)? "}"
"""
MAX_LISTED_RANGE = 400


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def one_of(texts: Iterable[str]) -> str:
    # A JSON string is an EBNF literal too.
    return "(" + " | ".join(as_json(text) for text in texts) + ")"


def resolved(schema: Schema | bool, root: Schema) -> Schema:
    if not isinstance(schema, dict):
        return {}
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        return resolved(target, root)
    return resolved(schema["allOf"][0], root) if "allOf" in schema else schema


def alternatives(schema: Schema, root: Schema) -> list[Schema]:
    schema = resolved(schema, root)
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        return [each for branch in branches for each in alternatives(branch, root)]
    if isinstance(schema.get("type"), list) and "enum" not in schema:
        return [schema | {"type": kind} for kind in schema["type"]]
    return [schema]


def listed_values(schema: Schema, root: Schema) -> list[Any] | None:
    """All the values that a schema allows, if they are few."""
    values: list[Any] = []
    for each in alternatives(schema, root):
        low, high = each.get("minimum"), each.get("maximum")
        if "const" in each:
            values.append(each["const"])
        elif "enum" in each:
            values += each["enum"]
        elif each.get("type") in {"boolean", "null"}:
            values += [True, False] if each["type"] == "boolean" else [None]
        elif each.get("type") != "integer" or low is None or high is None:
            return None
        elif high - low <= MAX_LISTED_RANGE:
            values += range(int(low), int(high) + 1)
        else:
            return None
    return values


class Grammar:
    """Patterns, formats and most bounds are not enforced here: the reply is validated after."""

    def __init__(self, root: Schema) -> None:
        self._root = root
        self._rules: list[str] = []
        self._names: dict[str, str] = {}

    def text(self, expression: str) -> str:
        return "\n".join([f"root ::= {expression}", *self._rules]) + BASICS

    def value(self, schema: Schema) -> str:
        """The name of a rule for the schema. Naming it first lets a schema refer to itself."""
        key = as_json(schema)
        if key not in self._names:
            name = self._names[key] = f"rule{len(self._names)}"
            choices = " | ".join(self._expression(s) for s in alternatives(schema, self._root))
            self._rules.append(f"{name} ::= {choices}")
        return self._names[key]

    def _expression(self, schema: Schema) -> str:
        if values := listed_values(schema, self._root):
            return one_of(map(as_json, values))
        if schema.get("properties"):
            return self._object(schema)
        kind: str = schema.get("type", "any")
        if kind == "array":
            return self._array(schema)
        if kind == "string" and "maxLength" in schema:
            return f'"\\"" char{{{schema.get("minLength", 0)},{schema["maxLength"]}}} "\\""'
        if kind == "string" and schema.get("minLength"):
            return '"\\"" char+ "\\""'
        return kind

    def _array(self, schema: Schema) -> str:
        if "prefixItems" in schema:
            return '"[" ' + ' ", " '.join(map(self.value, schema["prefixItems"])) + ' "]"'
        least, most = schema.get("minItems", 0), schema.get("maxItems")
        if most == 0:
            return '"[]"'
        item = self.value(schema.get("items", {}))
        more = f'(", " {item}){{{max(least - 1, 0)},{most - 1 if most else ""}}}'
        items = item if most == 1 else f"{item} {more}"
        return f'"[" ({items}){"" if least else "?"} "]"'

    def _object(self, schema: Schema) -> str:
        required = schema.get("required", [])
        members = [
            (f"{as_json(as_json(name) + ': ')} {self.value(value)}", name in required)
            for name, value in schema["properties"].items()
        ]
        starts = []
        for at, (first, needed) in enumerate(members):
            rest = (f'(", " {member}){"" if must else "?"}' for member, must in members[at + 1 :])
            starts.append(" ".join([first, *rest]))
            if needed:
                return f'"{{" ({" | ".join(starts)}) "}}"'
        return f'"{{" ({" | ".join(starts)})? "}}"'
