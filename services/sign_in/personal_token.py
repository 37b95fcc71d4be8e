"""Signs one person's requests with their own token, and refreshes it."""

import time

import requests

from services.servicenow.auth import RenewableAuth
from services.servicenow.errors import SignInFailed
from services.sign_in.oauth import OAuthClient, Tokens
from services.sign_in.seal import Seal
from services.store.database import Database
from services.store.sign_ins import SignInRecords


class SignedOut(SignInFailed):
    def __init__(self) -> None:
        super().__init__("You are signed out.", "Reload the page to sign in again.")


class PersonalToken(RenewableAuth):
    """Read from the store for each request, so a refresh or sign-out holds on every process."""

    def __init__(self, database: Database, seal: Seal, client: OAuthClient, owner: str) -> None:
        self._database = database
        self._records = SignInRecords(database)
        self._seal = seal
        self._client = client
        self._owner = owner

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        tokens = self.stored()
        if time.time() >= tokens.expires_at:
            tokens = self._replace(tokens.access)
        return tokens(request)

    def renew(self, refused: requests.PreparedRequest) -> None:
        self._replace(str(refused.headers["Authorization"]).removeprefix("Bearer "))

    def stored(self) -> Tokens:
        tokens = self._seal.open(Tokens, self._records.sealed_tokens(self._owner) or "")
        if tokens is None:
            self._records.remove(self._owner)
            raise SignedOut
        return tokens

    def _replace(self, spent: str) -> Tokens:
        with self._database.lock(f"tokens of {self._owner}"):
            tokens = self.stored()
            if tokens.access == spent:
                try:
                    tokens = self._client.refresh(tokens)
                except SignInFailed:
                    self._records.remove(self._owner)
                    raise SignedOut from None
                self._records.replace_tokens(self._owner, self._seal.close(tokens))
            return tokens
