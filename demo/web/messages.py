"""Requests and responses, free of the socket that carries them."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

JSON = "application/json;charset=UTF-8"
HTML = "text/html;charset=UTF-8"


@dataclass(frozen=True)
class Request:
    """`headers` has lower-case names. `target` is the path and query as they were sent."""

    method: str
    base_url: str
    target: str
    path: str
    params: Mapping[str, str]
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)

    def flag(self, name: str) -> bool:
        return self.params.get(name, "").lower() == "true"

    def names(self, parameter: str) -> list[str]:
        listed = (name.strip() for name in self.params.get(parameter, "").split(","))
        return list(dict.fromkeys(name for name in listed if name))

    def cookie(self, name: str) -> str:
        pairs = (pair.strip().partition("=") for pair in self.headers.get("cookie", "").split(";"))
        return next((value for key, _, value in pairs if key == name), "")

    def form(self) -> dict[str, str]:
        if "application/x-www-form-urlencoded" not in self.headers.get("content-type", ""):
            return {}
        return dict(parse_qsl(self.body.decode(errors="replace")))

    def credential(self, scheme: str) -> str:
        """What follows `scheme` in the Authorization header."""
        given, _, credential = self.headers.get("authorization", "").partition(" ")
        return credential if given.lower() == scheme else ""

    def basic_credentials(self) -> tuple[str, str]:
        try:
            name, _, secret = base64.b64decode(self.credential("basic")).decode().partition(":")
        except ValueError:
            return "", ""
        return name, secret


@dataclass
class Response:
    """`records` are the rows of a list reply, which latency and time-outs go by."""

    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    records: list[dict[str, object]] | None = None


def json_response(payload: object, status: int = 200) -> Response:
    body = json.dumps(payload, separators=(",", ":"), check_circular=False).encode()
    return Response(status, body, {"Content-Type": JSON})


def notice_page(status: int, title: str) -> Response:
    """A bare HTML reply, as from a proxy in front of the instance. `title` is not escaped."""
    page = f"<html><head><title>{title}</title></head><body><h1>{title}</h1></body></html>"
    return Response(status, page.encode(), {"Content-Type": HTML})


def redirect(location: str) -> Response:
    return Response(302, headers={"Location": location})


class ApiError(Exception):
    """Ends a request with ServiceNow's error envelope."""

    def __init__(self, status: int, message: str, detail: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.envelope = {"error": {"message": message, "detail": detail}, "status": "failure"}

    def response(self) -> Response:
        return json_response(self.envelope, self.status)
