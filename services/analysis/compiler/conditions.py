"""Filters as pandas expressions, and the code that picks and lists rows by them."""

import re
from collections.abc import Sequence
from datetime import datetime, time

from services.analysis.dataset import Dataset
from services.analysis.fields import Field, literal
from services.analysis.plan import Plan
from services.analysis.wording import fields_of
from services.servicenow.filters import Contains, During, Empty, Filter, Flag, Limits, OneOf, Range
from services.text.periods import Period, Relation, edges

OPERATORS = {"above": ">", "at_least": ">=", "below": "<", "at_most": "<="}
LISTED_ROLES = ("number", "short_description", "priority", "state", "assignment_group", "opened_at")
MAX_LISTED_COLUMNS = 8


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


def selection(plan: Plan, dataset: Dataset, needed: list[Field]) -> list[str]:
    """Leaves `rows`. Copying only the needed columns keeps a large table fast."""
    lines = []
    if any(field.uses_now for field in fields_of(plan, dataset)):
        lines.append(f"now = {timestamp(dataset.moment)}")
    if not plan.filters:
        return [*lines, "rows = df"]
    columns = list(dict.fromkeys(column for field in needed for column in field.columns))
    keep = all_of(plan.filters, dataset, "df")
    return [*lines, f"keep = {keep}", f"rows = df.loc[keep, {literal(columns)}]"]


def listing(plan: Plan, dataset: Dataset) -> list[str]:
    by = dataset.field(plan.measure.field) if plan.measure.field else dataset.main_time
    shown = [dataset.roles[role] for role in LISTED_ROLES if role in dataset.roles]
    if len(shown) < len(LISTED_ROLES) - 2:
        columns = [field for field in dataset.offered() if field.name in dataset.frame.columns]
        shown += columns[:MAX_LISTED_COLUMNS]
    shown += [by] if by else []
    lines = [*selection(plan, dataset, shown), "data = rows"]
    if by:
        is_rising = plan.sort == "ascending"
        order = f"sort_values(ascending={is_rising})"
        if plan.top:
            order = f"dropna().{'nsmallest' if is_rising else 'nlargest'}({plan.top})"
        lines.append(f"rows = data.loc[{by.code('data')}.{order}.index]")
    elif plan.top:
        lines.append(f"rows = data.head({plan.top})")
    labelled = {f"{f.label} ({f.unit})" if f.unit else f.label: f.code("rows") for f in shown}
    return [*lines, f"table = {frame_code(labelled)}"]


def frame_code(columns: dict[str, str]) -> str:
    lines = "".join(f"    {literal(name)}: {code},\n" for name, code in columns.items())
    return f"pd.DataFrame({{\n{lines}}})"
