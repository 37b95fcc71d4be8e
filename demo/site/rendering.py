"""Fills the templates, which escape every value, and forbids the browser to run or fetch more."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from demo.accounts import Account
from demo.web.messages import HTML, Response

_HEADERS = {
    "Content-Type": HTML,
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
}


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).parent / "templates")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined)


def page(
    template: str, title: str, viewer: Account | None, status: int = 200, **values: object
) -> Response:
    text = (
        _templates().get_template(f"{template}.html").render(title=title, viewer=viewer, **values)
    )
    return Response(status, text.encode(), dict(_HEADERS))


def message_page(status: int, title: str, text: str, viewer: Account | None = None) -> Response:
    return page("message", title, viewer, status, text=text)
