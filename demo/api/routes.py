"""Which function serves which REST address."""

import re
from collections.abc import Callable

from demo.api import attachments, stats, tables
from demo.session import Session
from demo.web.messages import ApiError, Request, Response

_ROUTES: dict[str, dict[str, Callable[..., Response]]] = {
    "table/([^/]+)": {"GET": tables.list_records, "POST": tables.create_record},
    "table/([^/]+)/([^/]+)": {
        "GET": tables.get_record,
        "PATCH": tables.update_record,
        "PUT": tables.update_record,
        "DELETE": tables.delete_record,
    },
    "stats/([^/]+)": {"GET": stats.aggregate},
    "attachment": {"GET": attachments.list_attachments},
    "attachment/file": {"POST": attachments.upload_raw},
    "attachment/upload": {"POST": attachments.upload_form},
    "attachment/([^/]+)": {
        "GET": attachments.get_attachment,
        "DELETE": attachments.delete_attachment,
    },
    "attachment/([^/]+)/file": {"GET": attachments.download},
}


def serve_api(session: Session, request: Request) -> Response:
    for pattern, handlers in _ROUTES.items():
        if match := re.fullmatch(rf"/api/now/(?:v[12]/)?{pattern}/?", request.path):
            if request.method not in handlers:
                detail = f"{request.method} method not supported for API"
                raise ApiError(405, "Method not Supported", detail)
            return handlers[request.method](session, request, *match.groups())
    raise ApiError(400, "Requested URI does not represent any resource")
