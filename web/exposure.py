"""Who can reach the app, and what a page may load."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from services.settings import InstallationSettings, is_loopback

# A second line of defence behind `safe_text`: the browser loads nothing from elsewhere.
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
HEALTH_PATH = "/health"


class OwnAddressOnly:
    """Answers only under the app's own names, which stops DNS rebinding and a stray proxy."""

    def __init__(self, app: ASGIApp, settings: InstallationSettings) -> None:
        self._app = app
        self._shared = bool(settings.sign_in)
        self._public_host = urlsplit(settings.public_url or "").hostname if self._shared else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SECURITY_HEADERS)
            await send(message)

        if scope["type"] == "lifespan" or scope["path"] == HEALTH_PATH or self._allows(scope):
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            refusal = "Deskhand is not served at this address. See docs/deployment.md."
            await PlainTextResponse(refusal, status_code=403)(scope, receive, send)

    def _allows(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        origin = headers.get("origin")
        if scope["type"] == "websocket" and origin and origin.partition("://")[2].lower() != host:
            return False
        if self._shared:
            return is_loopback(name) or name == self._public_host
        proxied = "x-forwarded-for" in headers or "forwarded" in headers
        return is_loopback(name) and is_loopback((scope.get("client") or [""])[0]) and not proxied
