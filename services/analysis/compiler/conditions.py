"""Filters as pandas expressions."""

import re
from collections.abc import Sequence
from datetime import datetime, time

from services.analysis.dataset import Dataset
from services.analysis.fields import literal
from services.servicenow.filters import Contains, During, Empty, Filter, Flag, Limits, OneOf, Range
from services.text.periods import Period, Relation, edges

OPERATORS = {"above": ">", "at_least": ">=", "below": "<", "at_most": "<="}


def all_of(filters: Sequence[Filter], dataset: Dataset, frame: str) -> str:
    parts = [condition_code(condition, dataset, frame) for condition in filters]
    return parts[0] if len(parts) == 1 else "(\n    " + "\n    & ".join(parts) + "\n)"


def condition_code(condition: Filter, dataset: Dataset, frame: str) -> str:
    value = dataset.field(condition.field).code(frame)
    match condition:
        case Flag():
            return value if condition.value else f"(~{value})"
        case Empty():
            return f"{value}.notna()" if condition.negate else f"{value}.isna()"
        case OneOf():
            code = f"{value}.isin({literal(condition.values)})"
        case Contains():
            pattern = "|".join(map(_word_start, condition.texts))
            code = f"{value}.str.contains({literal(pattern)}, case=False, na=False)"
        case Range():
            code = limits_code(condition, value)
        case During():
            parts = [_period_code(value, p, condition.relation, dataset) for p in condition.periods]
            code = _joined(parts, "|")
    return f"~{code}" if condition.negate else code


def limits_code(limits: Limits, value: str) -> str:
    parts = [
        f"({value} {operator} {literal(limit)})"
        for name, operator in OPERATORS.items()
        if (limit := getattr(limits, name)) is not None
    ]
    return _joined(parts, "&")


def timestamp(moment: datetime) -> str:
    is_plain_day = moment.tzinfo is None and moment.time() == time()
    text = moment.date().isoformat() if is_plain_day else moment.isoformat(" ")
    return f"pd.Timestamp({literal(text)})"


def _period_code(value: str, period: Period, relation: Relation, dataset: Dataset) -> str:
    # Each time is written with its offset, which is valid even where a clock change skips midnight.
    tests = zip((">=", "<"), edges(period, relation, dataset.moment), strict=True)
    return _joined([f"({value} {sign} {timestamp(edge)})" for sign, edge in tests if edge], "&")


def _word_start(text: str) -> str:
    """A pattern that Python and Arrow read alike. In Arrow's, only ASCII has word boundaries."""
    escaped = re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text.strip())
    return rf"\b{escaped}" if re.match(r"\w", escaped, re.ASCII) else escaped


def _joined(parts: list[str], operator: str) -> str:
    return parts[0] if len(parts) == 1 else f"({f' {operator} '.join(parts)})"
