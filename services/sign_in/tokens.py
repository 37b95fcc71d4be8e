"""One person's tokens: encrypted in the store, and refreshed by one process at a time."""

import base64
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import requests
from cryptography.fernet import Fernet, InvalidToken
from pydantic import BaseModel, SecretStr, ValidationError

from services.errors import SettingsError
from services.servicenow.auth import RenewableAuth
from services.servicenow.errors import GrantRefused, SignInFailed, Unavailable
from services.servicenow.oauth import OAuthClient, Tokens
from services.store.database import Database
from services.store.sign_ins import SignInRecords

M = TypeVar("M", bound=BaseModel)


class SignedOut(SignInFailed):
    def __init__(self) -> None:
        super().__init__("You are signed out.", "Reload the page to sign in again.")


class Cipher:
    """For what must be secret at rest or in a cookie."""

    def __init__(self, secret_key: SecretStr | None) -> None:
        if secret_key is None:
            raise SettingsError(
                "DESKHAND_SECRET_KEY is missing, and sign-in needs it to encrypt tokens.",
                'Make one with: python3 -c "import secrets; print(secrets.token_urlsafe(32))"',
            )
        digest = hashlib.sha256(secret_key.get_secret_value().encode()).digest()
        self._fernet = Fernet(base64.urlsafe_b64encode(digest))

    def encrypt(self, content: BaseModel) -> str:
        return self._fernet.encrypt(content.model_dump_json().encode()).decode()

    def decrypt(self, shape: type[M], text: str, max_seconds: int | None = None) -> M | None:
        """None if it was altered, is too old, or was encrypted with another key."""
        try:
            return shape.model_validate_json(self._fernet.decrypt(text.encode(), max_seconds))
        except (InvalidToken, ValidationError):
            return None


class PersonalToken(RenewableAuth):
    """Read from the store for each request, so a refresh or sign-out holds on every process."""

    def __init__(self, database: Database, cipher: Cipher, client: OAuthClient, owner: str) -> None:
        self._database = database
        self._records = SignInRecords(database)
        self._cipher = cipher
        self._client = client
        self._owner = owner

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        tokens = self.stored()
        return (self._refresh(tokens) if tokens.expired else tokens)(request)

    def renew(self, refused: requests.PreparedRequest) -> None:
        if (tokens := self.stored()).signed(refused):
            self._refresh(tokens)

    def stored(self) -> Tokens:
        tokens = self._cipher.decrypt(Tokens, self._records.sealed_tokens(self._owner) or "")
        if tokens is None:
            self._records.remove(self._owner)
            raise SignedOut
        return tokens

    def _refresh(self, spent: Tokens) -> Tokens:
        with self._database.lock(f"tokens of {self._owner}"):
            tokens = self.stored()
            if tokens == spent:  # Otherwise it was refreshed during the wait for the lock.
                try:
                    with connection_errors_explained():
                        tokens = self._client.refresh(tokens)
                except GrantRefused:
                    self._records.remove(self._owner)
                    raise SignedOut from None
                self._records.replace_tokens(self._owner, self._cipher.encrypt(tokens))
            return tokens


@contextmanager
def connection_errors_explained() -> Iterator[None]:
    try:
        yield
    except OSError:
        # The cause is dropped: its text can hold a token.
        raise Unavailable(
            "ServiceNow's sign-in service did not answer.",
            "Check that the instance is awake and reachable, then try again.",
        ) from None
