"""The Aggregate API: `/api/now/stats/{table}`. Its figures include rows that are hidden."""

from collections.abc import Sequence
from typing import Any

from demo import access
from demo.api import listing
from demo.api.display import display_values
from demo.api.projection import Display
from demo.query import paths
from demo.query.conditions import comparable
from demo.query.paths import FieldPath
from demo.query.selection import Selection
from demo.session import Session
from demo.web.messages import ApiError, Request, Response, json_response

_FUNCTIONS = ("avg", "sum", "min", "max")
_SIGNS = ("=", "!=", "<", "<=", ">", ">=")


def aggregate(session: Session, request: Request, name: str) -> Response:
    selection = listing.requested_rows(session, listing.open_table(session, name), request)
    groups = {field: _path(selection, field) for field in request.names("sysparm_group_by")}
    measures = [("count", "")] if request.flag("sysparm_count") else []
    for function in _FUNCTIONS:
        measures += [(function, field) for field in request.names(f"sysparm_{function}_fields")]
    if not measures:
        raise ApiError(400, "Invalid aggregate query", "At least one aggregate must be asked for")
    keys = [path.sql() for path in groups.values()]
    columns = [*keys, *(_measure(selection, *measure) for measure in measures)]
    if not groups:
        return json_response(
            {"result": {"stats": _stats(measures, selection.select(columns).fetchone())}}
        )
    ending = f"GROUP BY {', '.join(keys)} HAVING {_having(selection, request)}"
    found = selection.select(columns, f"{ending} ORDER BY {_order(selection, request, keys)}")
    result = [
        {
            "stats": _stats(measures, row[len(keys) :]),
            "groupby_fields": [
                _group(session, Display.of(request), field, path, value)
                for (field, path), value in zip(groups.items(), row, strict=False)
            ],
        }
        for row in found.fetchall()
    ]
    return json_response({"result": result})


def _path(selection: Selection, name: str) -> FieldPath:
    path = paths.resolve(selection.table, name)
    if not path or path.field.is_journal or not access.may_read_field(selection.session, path.name):
        raise ApiError(400, "Invalid aggregate query", f"Invalid field {name}")
    return path


def _measure(selection: Selection, function: str, field: str) -> str:
    if function.lower() == "count":
        return "count(*)"
    if function.lower() not in _FUNCTIONS:
        raise ApiError(400, "Invalid aggregate query", f"Invalid aggregate {function}")
    return f"{function}(nullif({comparable(_path(selection, field))}, ''))"


def _having(selection: Selection, request: Request) -> str:
    tests = ["1"]
    for clause in request.names("sysparm_having"):
        match clause.split("^"):
            case [function, field, sign, value] if sign in _SIGNS:
                bound = f"CAST({selection.bind(value)} AS REAL)"
                tests.append(f"{_measure(selection, function, field)} {sign} {bound}")
            case _:
                detail = "sysparm_having takes aggregate^field^operator^value"
                raise ApiError(400, "Invalid aggregate query", detail)
    return " AND ".join(tests)


def _order(selection: Selection, request: Request, keys: list[str]) -> str:
    """Each entry is `field`, `COUNT` or `AVG^field`, with `^DESC` after it to reverse it."""
    terms = []
    for entry in request.names("sysparm_order_by"):
        first, _, field = entry.removesuffix("^DESC").partition("^")
        is_measure = field or first.lower() == "count"
        term = (
            _measure(selection, first, field) if is_measure else comparable(_path(selection, first))
        )
        terms.append(f"{term} DESC" if entry.endswith("^DESC") else term)
    return ", ".join([*terms, *keys])


def _stats(measures: list[tuple[str, str]], values: Sequence[object]) -> dict[str, Any]:
    stats: dict[str, Any] = {}
    for (function, field), value in zip(measures, values, strict=True):
        text = "" if value is None else str(value)
        if isinstance(value, float):
            text = f"{value:.4f}" if function == "avg" else text.removesuffix(".0")
        if field:
            stats.setdefault(function, {})[field] = text
        else:
            stats[function] = text
    return stats


def _group(
    session: Session, display: Display, name: str, path: FieldPath, value: str
) -> dict[str, str]:
    if display is Display.RAW:
        return {"field": name, "value": value}
    label = display_values(session, path.table, path.name, [value])[value] or ""
    if display is Display.LABELS:
        return {"field": name, "value": label}
    return {"field": name, "value": value, "display_value": label}
