"""The ways to sign in, each as a requests auth."""

import threading
import time
from abc import ABC, abstractmethod

import requests
from pydantic import SecretStr
from requests.auth import AuthBase, HTTPBasicAuth

from services.servicenow.errors import SignInFailed
from services.servicenow.failures import failure_in, json_body
from services.servicenow.settings import InstanceSettings

RENEW_EARLY_SECONDS = 30


class RenewableAuth(AuthBase, ABC):
    """A token that can be replaced. After a 401 the client calls `renew` and sends once more."""

    @abstractmethod
    def renew(self, refused: requests.PreparedRequest) -> None:
        """Several threads may call this for the same token. Raise `SignInFailed` to give up."""


class ApiKey(AuthBase):
    def __init__(self, key: SecretStr) -> None:
        self._key = key

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["x-sn-apikey"] = self._key.get_secret_value()
        return request


class OAuthToken(RenewableAuth):
    """The password grant with refresh if the settings name a user, else client credentials."""

    def __init__(self, settings: InstanceSettings, session: requests.Session) -> None:
        self._settings = settings
        self._session = session
        self._lock = threading.Lock()
        self._header = ""
        self._refresh_token = ""
        self._expires = 0.0

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        with self._lock:
            if not self._header or time.monotonic() >= self._expires:
                self._obtain()
            request.headers["Authorization"] = self._header
        return request

    def renew(self, refused: requests.PreparedRequest) -> None:
        with self._lock:
            if refused.headers.get("Authorization") == self._header:
                self._header = ""

    def _obtain(self) -> None:
        if self._refresh_token and self._ask("refresh_token", refresh_token=self._refresh_token):
            return
        user = self._settings.username
        if user and self._ask("password", username=user, password=_text(self._settings.password)):
            return
        if not user and self._ask("client_credentials"):
            return
        raise SignInFailed(
            "ServiceNow refused to issue an OAuth token.",
            "Check SERVICENOW_CLIENT_ID and SERVICENOW_CLIENT_SECRET, and "
            + (
                "the user name and password."
                if user
                else "ask an admin to allow the client credentials grant and to give the client "
                "an OAuth application user."
            ),
        )

    def _ask(self, grant_type: str, **grant: str) -> bool:
        client = {
            "client_id": self._settings.client_id,
            "client_secret": _text(self._settings.client_secret),
        }
        response = self._session.post(
            f"{self._settings.url}/oauth_token.do",
            data={"grant_type": grant_type, **client, **grant},
            timeout=self._settings.timeout,
            allow_redirects=False,
        )
        if response.status_code in (400, 401):
            return False
        body = json_body(response)
        if not body or "access_token" not in body:
            raise failure_in(response, body)
        self._header = f"Bearer {body['access_token']}"
        self._refresh_token = body.get("refresh_token", "")
        lifetime = float(body.get("expires_in", 1800))
        self._expires = time.monotonic() + max(lifetime - RENEW_EARLY_SECONDS, lifetime / 2)
        return True


def auth_for(settings: InstanceSettings, session: requests.Session) -> AuthBase:
    if settings.api_key:
        return ApiKey(settings.api_key)
    if settings.method == "password":
        # As bytes, since requests would encode text as Latin-1 and fail on other letters.
        return HTTPBasicAuth(str(settings.username).encode(), _text(settings.password).encode())
    if settings.has_account:
        return OAuthToken(settings, session)
    raise SignInFailed("No ServiceNow account is set.", "Sign in, or set an account in .env.")


def _text(secret: SecretStr | None) -> str:
    return secret.get_secret_value() if secret else ""
