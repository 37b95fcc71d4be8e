"""The Attachment API: `/api/now/attachment`."""

import base64
import email
import email.policy
import re
from collections.abc import Mapping
from urllib.parse import quote

from demo import access
from demo.accounts import Role
from demo.api import listing
from demo.api.projection import Projection, Record
from demo.query.selection import Selection
from demo.schema import CONTENT
from demo.session import Session
from demo.store import rows
from demo.store.database import transaction
from demo.web.messages import ApiError, Request, Response, json_response

DEFAULT_LIMIT = 1000

_TABLE = "sys_attachment"
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)


def list_attachments(session: Session, request: Request) -> Response:
    selection = listing.requested_rows(session, listing.open_table(session, _TABLE), request)
    return listing.list_response(request, selection, _metadata, DEFAULT_LIMIT)


def get_attachment(session: Session, request: Request, sys_id: str) -> Response:
    row = _readable(session, sys_id)
    return json_response({"result": _with_link(session, row)})


def download(session: Session, request: Request, sys_id: str) -> Response:
    row = _readable(session, sys_id)
    sql = f"SELECT {CONTENT} FROM {_TABLE} WHERE sys_id = ?"
    [content] = session.connection.execute(sql, [sys_id]).fetchone()
    media_type = _MEDIA_TYPE.match(row["content_type"])
    headers = {
        "Content-Type": media_type[0] if media_type else "application/octet-stream",
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(row['file_name'], safe='')}",
    }
    return Response(200, base64.b64decode(content), headers)


def upload_raw(session: Session, request: Request) -> Response:
    return _attach(session, request.params, request.headers.get("content-type", ""), request.body)


def upload_form(session: Session, request: Request) -> Response:
    heading = f"Content-Type: {request.headers.get('content-type', '')}\r\n\r\n".encode()
    form = email.message_from_bytes(heading + request.body, policy=email.policy.HTTP)
    details = {}
    for part in form.walk():
        content = part.get_payload(decode=True)
        if not isinstance(content, bytes):
            continue
        # As in ServiceNow, the file must come last.
        if file_name := part.get_filename():
            details["file_name"] = file_name
            return _attach(session, details, part.get_content_type(), content)
        name = part.get_param("name", header="content-disposition")
        details[str(name)] = content.decode(errors="replace")
    raise ApiError(400, "Missing parameter: file")


def delete_attachment(session: Session, request: Request, sys_id: str) -> Response:
    row = _readable(session, sys_id)
    if row["sys_created_by"] != session.account.user_name and not session.account.has(Role.ADMIN):
        raise ApiError(403, "Operation Failed", "Only its author may delete an attachment")
    with transaction(session.connection):
        rows.delete(session.connection, listing.open_table(session, _TABLE), [sys_id])
    return Response(204)


def _attach(
    session: Session, details: Mapping[str, str], content_type: str, content: bytes
) -> Response:
    table = listing.open_table(session, _TABLE)
    needed = ("table_name", "table_sys_id", "file_name")
    if missing := [name for name in needed if not details.get(name)]:
        raise ApiError(400, f"Missing parameter: {missing[0]}")
    owner_table = listing.open_table(session, details["table_name"])
    owner = listing.readable_row(session, owner_table, details["table_sys_id"])
    if not access.may_update(session.account, owner_table, owner):
        raise ApiError(403, "Operation Failed", "User is unauthorized to write to the record")
    given = {name: details[name] for name in needed} | {
        "content_type": content_type,
        "sys_created_by": session.account.user_name,
        CONTENT: base64.b64encode(content).decode(),
    }
    with transaction(session.connection):
        [row] = rows.insert(session.connection, table, [given])
    del row[CONTENT]
    response = json_response({"result": _with_link(session, row)}, 201)
    response.headers["Location"] = f"{session.base_url}/api/now/attachment/{row['sys_id']}"
    return response


def _readable(session: Session, sys_id: str) -> rows.Row:
    return listing.readable_row(session, listing.open_table(session, _TABLE), sys_id)


def _metadata(selection: Selection, limit: int, offset: int) -> list[Record]:
    records = Projection().read(selection, limit, offset)
    return [_with_link(selection.session, record) for record in records]


def _with_link(session: Session, row: Mapping[str, object]) -> Record:
    return {**row, "download_link": f"{session.base_url}/api/now/attachment/{row['sys_id']}/file"}
