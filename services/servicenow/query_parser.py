"""Parses and checks an encoded query that a user wrote or copied from a list.

The instance drops any condition that it cannot read and answers with more rows than were asked
for, so whatever is not understood here is refused.
"""

import re
from collections.abc import Callable
from datetime import datetime

from services.servicenow.choices import Choice
from services.servicenow.default_choices import default_choices
from services.servicenow.errors import BadQuery
from services.servicenow.query import (
    FIELD_OPERATORS,
    FIELD_PATH,
    TEXT_INDEX,
    Query,
    Sort,
    Term,
    checked_name,
)
from services.servicenow.tables import TableField, table_named

MAX_LENGTH = 6000

_NO_OPERAND = ("ISEMPTY", "ISNOTEMPTY", "EMPTYSTRING", "ANYTHING")
_ONE_VALUE = ("=", "!=", "<", "<=", ">", ">=")
_LISTS = ("IN", "NOT IN")
_TEXT = ("LIKE", "NOT LIKE", "STARTSWITH", "ENDSWITH", "INSTANCEOF")
_RELATIVE = r"@(minute|hour|dayofweek|day|month|quarter|year)@(ago|ahead)@\d+"
_IS_ME = "90d1921e5f510100a9ad2572f2b477fe"
_IS_ONE_OF_MY_GROUPS = "d6435e965f510100a9ad2572f2b47744"
_SHAPED = {
    "BETWEEN": r"[^@]+@[^@]+",
    "ON": r"[^@]+@[^@]+@[^@]+",
    "NOTON": r"[^@]+@[^@]+@[^@]+",
    "DYNAMIC": f"{_IS_ME}|{_IS_ONE_OF_MY_GROUPS}",
    **{f"RELATIVE{test}": _RELATIVE for test in ("GT", "GE", "LT", "LE", "EE")},
}
_OPERATORS = sorted(
    (*_NO_OPERAND, *_ONE_VALUE, *_LISTS, *_TEXT, *FIELD_OPERATORS, *_SHAPED), key=len, reverse=True
)
_TERM = re.compile(
    rf"({TEXT_INDEX}|{FIELD_PATH.pattern})({'|'.join(map(re.escape, _OPERATORS))})(.*)", re.DOTALL
)
_PERIOD = (
    r"Today|Yesterday|Tomorrow|(This|Last|Next)(Week|Month|Year)|ThisQuarter"
    r"|Last(7|30|60|90|120)Days|Last(3|6|9|12)Months"
)
_SCRIPT = re.compile(
    r"javascript:\s*(gs\.getUserID\(\)|getMyGroups\(\)"
    rf"|gs\.(beginningOf|endOf)({_PERIOD})\(\)"
    r"|gs\.(minutes|hours|days|months|quarters)Ago(Start|End)?\(-?\d+\)"
    r"|gs\.dateGenerate\('\d{4}-\d\d-\d\d', ?'(\d\d:\d\d:\d\d|start|end)'\));?"
)


def parse_filter(table: str, encoded: str) -> Query:
    """Checks the grammar and the values. `ServiceNow.filter` also checks that fields exist."""
    if len(encoded) > MAX_LENGTH:
        raise BadQuery(f"The filter has more than {MAX_LENGTH:,} characters.", "Shorten it.")
    if "^^" in encoded:
        raise BadQuery("The filter has two carets in a row.", "Search without the caret.")
    branches: list[list[list[Term]]] = [[]]
    order: list[Sort] = []
    for part in encoded.strip().split("^"):
        if part in ("", "EQ"):
            continue
        if sort := re.fullmatch(r"ORDERBY(DESC)?(.*)", part, re.DOTALL):
            order.append(Sort(checked_name(sort[2]), descending=bool(sort[1])))
        elif part.startswith("NQ") and branches[-1]:
            branches.append([[_term(table, part[2:])]])
        elif part.startswith("OR") and branches[-1]:
            branches[-1][-1].append(_term(table, part[2:]))
        else:
            branches[-1].append([_term(table, part)])
    return Query(tuple(tuple(map(tuple, branch)) for branch in branches), tuple(order))


def refuse_labels(table: str, query: Query, choices_of: Callable[[str], list[Choice]]) -> None:
    """The instance compares a choice's stored value, so its label would match nothing."""
    fields = table_named(table).fields
    for term in query.terms:
        is_choice = term.field in fields and fields[term.field].kind == "choice"
        if not is_choice or term.operator not in ("=", "!=", *_LISTS):
            continue
        for value in (each.casefold() for each in _values(term) if not each.isdecimal()):
            choices = choices_of(term.field)
            meant = [each.value for each in choices if each.label.casefold() == value]
            if meant and all(each.value.casefold() != value for each in choices):
                raise BadQuery(
                    f"“{term.encode()}” uses a label, and ServiceNow filters on stored values.",
                    f"Write {meant[0]} in its place.",
                )


def _term(table: str, text: str) -> Term:
    found = _TERM.fullmatch(text)
    if not found:
        raise BadQuery(
            f"“{text}” is not a condition that Deskhand can check.",
            "Write a field name, an operator and a value with no spaces between, as in priority=1.",
        )
    term = Term(*found.groups())
    if not _is_well_formed(term):
        raise BadQuery(
            f"“{text}” lacks the kind of value that Deskhand can check for {term.operator}.",
            "Give a plain value, as in priority=1, or none after ISEMPTY and ISNOTEMPTY.",
        )
    field = table_named(table).fields.get(term.field)
    for value in _values(term):
        if "javascript:" in value.lower():
            _check_script(value)
        elif field and value not in ("", "NULL") and term.operator not in _TEXT:
            _check_value(table, field, value)
    return term


def _is_well_formed(term: Term) -> bool:
    if term.operator in _NO_OPERAND:
        return not term.operand
    if term.operator in _SHAPED:
        return bool(re.fullmatch(_SHAPED[term.operator], term.operand))
    if term.operator in FIELD_OPERATORS:
        return bool(FIELD_PATH.fullmatch(term.operand))
    if term.operator in _ONE_VALUE and term.operand.startswith(("=", "<", ">")):
        return False
    return bool(term.operand) or term.operator in ("=", "!=")


def _values(term: Term) -> list[str]:
    if term.operator in _LISTS:
        return term.operand.split(",")
    if term.operator == "BETWEEN":
        return term.operand.split("@")
    if term.operator in ("ON", "NOTON"):
        return term.operand.split("@")[1:]
    return [term.operand] if term.operator in (*_ONE_VALUE, *_TEXT) else []


def _check_script(value: str) -> None:
    if not _SCRIPT.fullmatch(value):
        raise BadQuery(
            f"The script “{value}” is not one that Deskhand can check.",
            "Write the value itself; times are in UTC, as in 2026-03-01 00:00:00.",
        )


def _check_value(table: str, field: TableField, value: str) -> None:
    """A value of the wrong kind matches nothing or everything, and never says so."""
    name, advice = field.name, ""
    codes = default_choices(table, name)
    is_number = re.fullmatch(r"-?\d+(\.\d+)?", value)
    if field.kind in ("time", "date") and not _is_time(value):
        advice = "Write a date or a time in UTC, as in 2026-03-01 or 2026-03-01 08:00:00."
    elif field.kind == "boolean" and value not in ("true", "false"):
        advice = "Write true or false."
    elif field.kind == "number" and not is_number:
        advice = "Write a number."
    elif field.kind == "reference" and not re.fullmatch(r"\w{32}", value):
        advice = f"It takes a sys_id. To match a name, write {name}LIKE{value}."
    elif any(code.isdecimal() for code in codes) and not is_number:
        advice = f"Use its code: {', '.join(f'{code} ({each})' for code, each in codes.items())}."
    if advice:
        raise BadQuery(f"“{value}” is not a value of {name}.", advice)


def _is_time(value: str) -> bool:
    try:
        datetime.fromisoformat(value)
    except ValueError:
        return False
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?", value))
