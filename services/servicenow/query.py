"""Encoded queries, built from typed parts.

    open_p1 = equals("active", True) & one_of("priority", [1, 2])
    (open_p1 | equals("caller_id.vip", True)).order_by("opened_at", descending=True)

`&` and `|` nest freely. Values are raw: codes for choices and sys_ids for references (dot-walk to
`assignment_group.name` to match a name). A value that the grammar cannot carry raises `BadQuery`,
except in `search`, which takes any text.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from itertools import product

from services.servicenow.errors import BadQuery

Value = str | int | float | bool | date | datetime

TEXT_INDEX = "123TEXTQUERY321"
TIME_FORMAT = "%Y-%m-%d %H:%M:%S"
FIELD_PATH = re.compile(r"[a-z][a-z0-9_]*(?:\.[a-z][a-z0-9_]*)*")
FIELD_OPERATORS = (
    "SAMEAS",
    "NSAMEAS",
    "GT_FIELD",
    "LT_FIELD",
    "GT_OR_EQUALS_FIELD",
    "LT_OR_EQUALS_FIELD",
)

_READ_AS_EMPTY = ("NULL", "NIL")


@dataclass(frozen=True)
class Term:
    field: str
    operator: str
    operand: str = ""

    def encode(self) -> str:
        return f"{self.field}{self.operator}{self.operand}"


@dataclass(frozen=True)
class Sort:
    field: str
    descending: bool = False


Clause = tuple[Term, ...]
"""Terms of which one must hold: `^OR`."""
Branch = tuple[Clause, ...]
"""Clauses that must all hold: `^`."""


@dataclass(frozen=True)
class Query:
    """Branches of which one must hold: `^NQ`. The grammar has no parentheses, only these levels."""

    branches: tuple[Branch, ...] = ((),)
    order: tuple[Sort, ...] = ()

    @classmethod
    def of(cls, term: Term) -> "Query":
        return cls((((term,),),))

    def __and__(self, other: "Query") -> "Query":
        pairs = product(self.branches, other.branches)
        return Query(tuple(left + right for left, right in pairs), self.order + other.order)

    def __or__(self, other: "Query") -> "Query":
        branches, order = self.branches + other.branches, self.order + other.order
        if () in branches:
            return Query(order=order)
        if all(len(branch) == 1 for branch in branches):
            clause = tuple(term for (each,) in branches for term in each)
            if all(term.field != TEXT_INDEX for term in clause):  # It cannot follow `^OR`.
                return Query(((clause,),), order)
        return Query(branches, order)

    def order_by(self, field: str, *, descending: bool = False) -> "Query":
        """Add a sort key, after those already there."""
        return replace(self, order=(*self.order, Sort(checked_name(field), descending)))

    def unordered(self) -> "Query":
        return replace(self, order=())

    @property
    def terms(self) -> list[Term]:
        return [term for branch in self.branches for clause in branch for term in clause]

    @property
    def fields(self) -> set[str]:
        named = {term.field for term in self.terms} | {sort.field for sort in self.order}
        compared = {term.operand for term in self.terms if term.operator in FIELD_OPERATORS}
        return (named | compared) - {TEXT_INDEX}

    def encode(self) -> str:
        conditions = "^NQ".join(
            "^".join("^OR".join(term.encode() for term in clause) for clause in branch)
            for branch in self.branches
        )
        sorts = [f"ORDERBY{'DESC' if sort.descending else ''}{sort.field}" for sort in self.order]
        return "^".join(filter(None, [conditions, *sorts]))


EVERYTHING = Query()
NOTHING = Query.of(Term("sys_id", "ISEMPTY"))


def all_of(queries: Iterable[Query]) -> Query:
    result = EVERYTHING
    for query in queries:
        result &= query
    return result


def any_of(queries: Iterable[Query]) -> Query:
    result, *others = list(queries) or [NOTHING]
    for query in others:
        result |= query
    return result


def equals(field: str, value: Value) -> Query:
    return is_empty(field) if value == "" else _term(field, "=", _operand(value))


def not_equals(field: str, value: Value) -> Query:
    """Includes rows where the field is empty, which ServiceNow's `!=` may leave out."""
    return none_of(field, [value])


def one_of(field: str, values: Iterable[Value]) -> Query:
    operands = list(dict.fromkeys(map(_operand, values)))
    if len(operands) > 1 and _fit_a_list(operands):
        return _term(field, "IN", ",".join(operands))
    return any_of(equals(field, operand) for operand in operands)


def none_of(field: str, values: Iterable[Value]) -> Query:
    """Includes rows where the field is empty, unless `""` is among the values."""
    given = list(dict.fromkeys(map(_operand, values)))
    operands = [operand for operand in given if operand]
    if len(operands) > 1 and _fit_a_list(operands):
        parts = [_term(field, "NOT IN", ",".join(operands))]
    else:
        parts = [_term(field, "!=", operand) for operand in operands]
    if "" in given:
        return all_of(parts) & is_not_empty(field)
    return all_of(part | is_empty(field) for part in parts)


def contains(field: str, text: str) -> Query:
    return _term(field, "LIKE", _operand(text)) if text else EVERYTHING


def lacks(field: str, text: str) -> Query:
    """Includes rows where the field is empty."""
    return _term(field, "NOT LIKE", _operand(text)) | is_empty(field) if text else NOTHING


def starts_with(field: str, text: str) -> Query:
    return _term(field, "STARTSWITH", _operand(text)) if text else EVERYTHING


def ends_with(field: str, text: str) -> Query:
    return _term(field, "ENDSWITH", _operand(text)) if text else EVERYTHING


def is_empty(field: str) -> Query:
    return _term(field, "ISEMPTY")


def is_not_empty(field: str) -> Query:
    return _term(field, "ISNOTEMPTY")


def greater_than(field: str, value: Value) -> Query:
    return _range(field, ">", value)


def at_least(field: str, value: Value) -> Query:
    return _range(field, ">=", value)


def less_than(field: str, value: Value) -> Query:
    return _range(field, "<", value)


def at_most(field: str, value: Value) -> Query:
    return _range(field, "<=", value)


def search(text: str) -> Query:
    """Rows with all of these words in the instance's text index. Punctuation is ignored."""
    # Lower case, because OR, AND and NOT in capitals are operators of the index.
    words = re.findall(r"\w+(?:[.'-]\w+)*", text.lower())
    if not words:
        return NOTHING if text.strip() else EVERYTHING
    return Query.of(Term(TEXT_INDEX, "=", " ".join(words)))


def checked_name(name: str) -> str:
    if not FIELD_PATH.fullmatch(name):
        raise BadQuery(
            f"“{name}” is not the name of a field or table.",
            "Names are in lower case, such as short_description.",
        )
    return name


def raw_value(value: Value) -> str:
    """The value as ServiceNow stores it. A `datetime` must have a zone."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        if value.tzinfo is None:
            raise ValueError("A time that is sent to ServiceNow needs a zone.")
        return value.astimezone(UTC).strftime(TIME_FORMAT)
    return str(value)


def _term(field: str, operator: str, operand: str = "") -> Query:
    return Query.of(Term(checked_name(field), operator, operand))


def _range(field: str, operator: str, value: Value) -> Query:
    operand = _operand(value)
    if not operand or operand[0] in "=<>":
        raise BadQuery(f"{field} cannot be compared with “{operand}”.", "Give a number or a date.")
    return _term(field, operator, operand)


def _fit_a_list(operands: list[str]) -> bool:
    # After `IN`, these letters would spell the operator INSTANCEOF.
    plain = all(
        operand and "," not in operand and operand == operand.strip() for operand in operands
    )
    return plain and not operands[0].startswith("STANCEOF")


def _operand(value: Value) -> str:
    # Sources disagree on whether `^^` escapes a caret, so no escape is trusted.
    text = raw_value(value)
    if found := re.search(r"\^|javascript:", text, re.IGNORECASE):
        raise BadQuery(
            f"ServiceNow would read “{found.group()}” in “{text}” as part of the query.",
            "Search for the words around it instead.",
        )
    if text in _READ_AS_EMPTY:
        raise BadQuery(f"ServiceNow would read “{text}” as an empty value.", "Use lower case.")
    return text
