"""What the list endpoints share: finding the table, the filter, and paging with its headers."""

from collections.abc import Callable
from urllib.parse import urlencode

from demo import access
from demo.api.projection import Record
from demo.fields import Table
from demo.query.selection import Selection
from demo.schema import TABLES
from demo.session import Session
from demo.store import rows
from demo.web.messages import ApiError, Request, Response, json_response

_MAX_LINK_HEADER = 8192
_MAX_INTEGER = 2**31 - 1


def open_table(session: Session, name: str) -> Table:
    if name not in TABLES:
        raise ApiError(400, f"Invalid table {name}")
    if not access.may_query(session, TABLES[name]):
        detail = "Failed API level ACL Validation"
        raise ApiError(403, "Insufficient rights to query records", detail)
    return TABLES[name]


def readable_row(session: Session, table: Table, sys_id: str) -> rows.Row:
    allowed = access.readable(session.account, table, "t")
    if row := rows.load(session.connection, table, sys_id, allowed):
        return row
    raise not_found()


def not_found() -> ApiError:
    detail = "Record doesn't exist or ACL restricts the record retrieval"
    return ApiError(404, "No Record found", detail)


def exact(name: str, value: str) -> str:
    return f"{name}={value.replace('^', '^^')}"


def requested_rows(session: Session, table: Table, request: Request) -> Selection:
    """Parameters named after fields filter too, but only if there is no `sysparm_query`."""
    pairs = (exact(name, value) for name, value in request.params.items() if name in table.fields)
    return Selection(session, table, request.params.get("sysparm_query") or "^".join(pairs))


def list_response(
    request: Request,
    selection: Selection,
    read: Callable[[Selection, int, int], list[Record]],
    default_limit: int,
) -> Response:
    limit = _whole_number(request, "sysparm_limit", default_limit)
    offset = _whole_number(request, "sysparm_offset", 0)
    headers = {}
    if not request.flag("sysparm_no_count"):
        total = selection.count()
        headers["X-Total-Count"] = str(total)
        if 0 < limit < total and not request.flag("sysparm_suppress_pagination_header"):
            headers["Link"] = _page_links(request, limit, offset, total)
    records = read(selection, limit, offset)
    response = json_response({"result": records})
    response.headers |= headers
    response.records = records
    return response


def _whole_number(request: Request, name: str, default: int) -> int:
    text = request.params.get(name) or str(default)
    if not text.isdecimal() or len(text) > len(str(_MAX_INTEGER)):
        raise ApiError(400, f"Invalid value for {name}", "It must be a whole number")
    return int(text)


def _page_links(request: Request, limit: int, offset: int, total: int) -> str:
    offsets = {"first": 0}
    if offset:
        offsets["prev"] = max(offset - limit, 0)
    if offset + limit < total:
        offsets["next"] = offset + limit
    offsets["last"] = (total - 1) // limit * limit
    address = f"{request.base_url}{request.path}"
    header = ",".join(
        f'<{address}?{urlencode({**request.params, "sysparm_offset": start})}>;rel="{relation}"'
        for relation, start in offsets.items()
    )
    if len(header) > _MAX_LINK_HEADER:
        detail = (
            "The requested query is too long to build the response pagination header URLs. "
            "Shorten sysparm_query, or set sysparm_suppress_pagination_header"
        )
        raise ApiError(400, "Pagination not supported", detail)
    return header
