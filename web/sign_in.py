"""The sign-in routes and their small pages, and the gate that keeps all else behind them."""

import re
from html import escape
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from services.errors import DeskhandError
from services.settings import APP_FOLDER
from services.sign_in.service import ATTEMPT_SECONDS, SignIn
from services.store.sign_ins import SESSION_LIFETIME
from web.exposure import HEALTH_PATH

SESSION_COOKIE = "deskhand_session"
ATTEMPT_COOKIE = "deskhand_attempt"
SIGN_IN, CALLBACK, SIGN_OUT = "/sign-in", "/sign-in/callback", "/sign-out"
WELCOME = "Deskhand reads and changes only what your ServiceNow account may."

# A browser reads `//host` and `/\\host` as another site.
_OWN_PAGE = re.compile(r"/[a-z]*(\?[\w=&%.+-]*)?", re.ASCII)

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Deskhand</title>
<style>
:root {{ color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }}
body {{ display: grid; place-items: center; min-height: 90vh; margin: 0;
  background: light-dark(#f6f8f9, #11181b); color: light-dark(#1a2629, #e5ecee); }}
main {{ width: min(24rem, 80vw); padding: 2rem; border: 1px solid #8884; border-radius: .75rem;
  background: light-dark(#fff, #1d272b); }}
button {{ width: 100%; padding: .7rem; border: 0; border-radius: .5rem; font: inherit;
  background: #0f766e; color: #fff; cursor: pointer; }}
</style>
<main>{logo}<p>{message}</p>
<form method="post" action="{action}"><button autofocus>{button}</button></form></main>
"""


def sign_in_page(return_to: str, message: str = WELCOME) -> Response:
    action = f"{SIGN_IN}?{urlencode({'next': return_to})}"
    return _button_page(message, "Sign in with ServiceNow", action, status=401)


class SignInRequired:
    """Pages, the app's socket, uploads and downloads alike: nothing passes without a session."""

    def __init__(self, app: ASGIApp, sign_in: SignIn) -> None:
        self._app = app
        self._sign_in = sign_in

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or await self._may_pass(HTTPConnection(scope)):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            url = HTTPConnection(scope).url
            await sign_in_page(f"{url.path}?{url.query}".rstrip("?"))(scope, receive, send)

    async def _may_pass(self, connection: HTTPConnection) -> bool:
        route = connection.scope.get("method"), connection.scope["path"]
        if route in {("POST", SIGN_IN), ("GET", CALLBACK), ("GET", HEALTH_PATH)}:
            return True
        cookie = connection.cookies.get(SESSION_COOKIE, "")
        return await run_in_threadpool(self._sign_in.is_signed_in, cookie)


class SignInRoutes:
    def __init__(self, sign_in: SignIn, public_url: str | None) -> None:
        self._sign_in = sign_in
        self._public_url = public_url or ""
        self.routes = [
            Route(SIGN_IN, self._begin, methods=["POST"]),
            Route(CALLBACK, self._complete),
            Route(SIGN_OUT, self._sign_out, methods=["GET", "POST"]),
        ]

    def _begin(self, request: Request) -> Response:
        wanted = request.query_params.get("next", "/")
        base = (self._public_url or str(request.base_url)).rstrip("/")
        url, attempt = self._sign_in.begin(
            base + CALLBACK, wanted if _OWN_PAGE.fullmatch(wanted) else "/"
        )
        return self._redirect(url, ATTEMPT_COOKIE, attempt, ATTEMPT_SECONDS)

    def _complete(self, request: Request) -> Response:
        try:
            cookie, return_to = self._sign_in.complete(
                request.cookies.get(ATTEMPT_COOKIE, ""),
                request.query_params.get("state", ""),
                request.query_params.get("code", ""),
            )
        except DeskhandError as error:
            return sign_in_page("/", str(error))
        response = self._redirect(
            return_to, SESSION_COOKIE, cookie, int(SESSION_LIFETIME.total_seconds())
        )
        response.delete_cookie(ATTEMPT_COOKIE)
        return response

    def _sign_out(self, request: Request) -> Response:
        if request.method != "POST":
            return _button_page("This signs you out of Deskhand everywhere.", "Sign out", SIGN_OUT)
        self._sign_in.sign_out(request.cookies.get(SESSION_COOKIE, ""))
        return self._redirect("/", SESSION_COOKIE, "", 0)

    def _redirect(self, url: str, cookie: str, value: str, seconds: int) -> Response:
        response = RedirectResponse(url, status_code=303)
        secure = self._public_url.startswith("https:")
        response.set_cookie(cookie, value, seconds, httponly=True, samesite="lax", secure=secure)
        return response


def _button_page(message: str, button: str, action: str, status: int = 200) -> HTMLResponse:
    logo = (APP_FOLDER / "components" / "logo.svg").read_text(encoding="utf-8")
    page = _PAGE.format(logo=logo, message=escape(message), action=escape(action), button=button)
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})
