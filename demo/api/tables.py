"""The Table API: `/api/now/table/{table}[/{sys_id}]`."""

import json
import sqlite3

from demo import access
from demo.accounts import Role
from demo.api import listing
from demo.api.projection import Projection
from demo.fields import Table
from demo.query.selection import Selection
from demo.rules import saving
from demo.rules.inputs import accepted_values
from demo.schema import TABLES
from demo.session import Session
from demo.store import rows
from demo.store.database import transaction
from demo.web.messages import ApiError, Request, Response, json_response

DEFAULT_LIMIT = 10_000


def list_records(session: Session, request: Request, name: str) -> Response:
    selection = listing.requested_rows(session, listing.open_table(session, name), request)
    response = listing.list_response(request, selection, Projection.of(request).read, DEFAULT_LIMIT)
    if not response.records and request.path.startswith("/api/now/v1/"):
        raise listing.not_found()
    return response


def get_record(session: Session, request: Request, name: str, sys_id: str) -> Response:
    table = listing.open_table(session, name)
    return _record_response(session, request, table, listing.readable_row(session, table, sys_id))


def create_record(session: Session, request: Request, name: str) -> Response:
    table = listing.open_table(session, name)
    if not access.may_create(session.account, table):
        raise _refusal("Insert")
    values = _values(session, request, table)
    try:
        with transaction(session.connection):
            row = saving.create(
                session, table, {name: text for name, text in values.items() if text}
            )
    except sqlite3.IntegrityError as error:
        detail = f"Error during insert of {table.name}: a record has this sys_id already"
        raise ApiError(403, "Operation Failed", detail) from error
    response = _record_response(session, request, table, row)
    response.status = 201
    response.headers["Location"] = f"{request.base_url}/api/now/table/{name}/{row['sys_id']}"
    return response


def update_record(session: Session, request: Request, name: str, sys_id: str) -> Response:
    table = listing.open_table(session, name)
    with transaction(session.connection):
        row = listing.readable_row(session, table, sys_id)
        own_table = TABLES[row["sys_class_name"]]
        if not access.may_update(session.account, own_table, row):
            raise _refusal("Update")
        saving.update(session, row, _values(session, request, own_table))
    return _record_response(session, request, table, row)


def delete_record(session: Session, request: Request, name: str, sys_id: str) -> Response:
    table = listing.open_table(session, name)
    with transaction(session.connection):
        row = listing.readable_row(session, table, sys_id)
        if not session.account.has(Role.ADMIN):
            raise _refusal("Delete")
        rows.delete(session.connection, table, [row["sys_id"]])
    return Response(204)


def _refusal(operation: str) -> ApiError:
    detail = f"ACL Exception {operation} Failed due to security constraints"
    return ApiError(403, "Operation Failed", detail)


def _values(session: Session, request: Request, table: Table) -> dict[str, str]:
    try:
        body = json.loads(request.body)
        # JSON can spell half of a surrogate pair, which no database stores.
        json.dumps(body, ensure_ascii=False).encode()
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise ApiError(400, "Exception while reading request", "The payload is not valid JSON.")
    return accepted_values(session, table, body, request.flag("sysparm_input_display_value"))


def _record_response(session: Session, request: Request, table: Table, row: rows.Row) -> Response:
    """A write may put its record out of the writer's sight; the result is empty then."""
    selection = Selection(session, table, listing.exact("sys_id", row["sys_id"]))
    records = Projection.of(request).read(selection, limit=1)
    return json_response({"result": records[0] if records else {}})
