"""ServiceNow's OAuth endpoints: the authorization-code flow with PKCE, refresh and revocation."""

import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.requests_client import OAuth2Session
from pydantic import BaseModel, Field
from requests.auth import AuthBase

from services.servicenow.errors import SignInFailed, Unavailable
from services.servicenow.settings import InstanceSettings
from services.servicenow.transport import open_session

DEFAULT_LIFETIME_SECONDS = 1800


class Attempt(BaseModel):
    """What the browser must bring back from ServiceNow's sign-in page."""

    redirect_uri: str
    return_to: str
    state: str = Field(default_factory=secrets.token_urlsafe, repr=False)
    verifier: str = Field(default_factory=lambda: secrets.token_urlsafe(48), repr=False)


class Tokens(BaseModel, AuthBase):
    access: str = Field(repr=False)
    refresh: str = Field(repr=False)
    expires_at: float

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.access}"
        return request


class OAuthClient:
    def __init__(self, settings: InstanceSettings) -> None:
        self._settings = settings
        self._token_url = f"{settings.url}/oauth_token.do"

    def sign_in_url(self, attempt: Attempt) -> str:
        with self._session(attempt.redirect_uri) as session:
            url, _state = session.create_authorization_url(
                f"{self._settings.url}/oauth_auth.do", attempt.state, attempt.verifier
            )
        return str(url)

    def exchange(self, attempt: Attempt, code: str) -> Tokens:
        with self._session(attempt.redirect_uri) as session:
            return _tokens(
                session.fetch_token(
                    self._token_url,
                    grant_type="authorization_code",
                    code=code,
                    code_verifier=attempt.verifier,
                )
            )

    def refresh(self, tokens: Tokens) -> Tokens:
        with self._session() as session:
            return _tokens(session.refresh_token(self._token_url, refresh_token=tokens.refresh))

    def revoke(self, tokens: Tokens) -> None:
        # ServiceNow does not follow RFC 7009 here: it takes a GET, and no client credentials.
        with self._session() as session:
            for token in filter(None, (tokens.access, tokens.refresh)):
                session.request(
                    "GET",
                    f"{self._settings.url}/oauth_revoke_token.do",
                    params={"token": token},
                    withhold_token=True,
                )

    @contextmanager
    def _session(self, redirect_uri: str | None = None) -> Iterator[OAuth2Session]:
        secret = self._settings.client_secret
        with (
            open_session(self._settings) as configured,
            OAuth2Session(
                self._settings.client_id,
                secret.get_secret_value() if secret else None,
                token_endpoint_auth_method="client_secret_post",
                redirect_uri=redirect_uri,
                code_challenge_method="S256",
                default_timeout=self._settings.timeout,
            ) as session,
        ):
            session.trust_env = False
            session.verify, session.proxies = configured.verify, configured.proxies
            # The causes are dropped: their text can hold a token.
            try:
                yield session
            except AuthlibBaseError:
                raise SignInFailed(
                    "ServiceNow did not accept the sign-in.",
                    "Sign in again. If that fails, an admin should check the OAuth client's "
                    "secret and redirect URL.",
                ) from None
            except (OSError, ValueError, KeyError):
                raise Unavailable(
                    "ServiceNow's sign-in service did not answer.",
                    "Check that the instance is awake and reachable, then try again.",
                ) from None


def _tokens(reply: Mapping[str, Any]) -> Tokens:
    return Tokens(
        access=reply["access_token"],
        refresh=reply.get("refresh_token", ""),
        expires_at=time.time() + float(reply.get("expires_in", DEFAULT_LIFETIME_SECONDS)),
    )
