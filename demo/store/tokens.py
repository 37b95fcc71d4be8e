"""OAuth codes, tokens and browser sessions, kept where every serving process finds them."""

import secrets
import sqlite3
import time
from dataclasses import dataclass
from enum import StrEnum

from demo.accounts import Account, account_named


class TokenKind(StrEnum):
    CODE = "code"
    ACCESS = "access"
    REFRESH = "refresh"
    BROWSER = "browser"


@dataclass(frozen=True)
class Token:
    """`binding` is whatever else must match when the token is used."""

    secret: str
    account: Account
    expires_at: float
    binding: str


class Tokens:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def issue(self, kind: TokenKind, account: Account, seconds: int, binding: str = "") -> Token:
        token = Token(secrets.token_urlsafe(48), account, time.time() + seconds, binding)
        self._connection.execute("DELETE FROM tokens WHERE expires_at < ?", [time.time()])
        self._connection.execute(
            "INSERT INTO tokens VALUES (?, ?, ?, ?, ?)",
            [token.secret, kind.value, account.user_name, token.expires_at, binding],
        )
        return token

    def current(self, kind: TokenKind, account: Account, seconds: int, binding: str) -> Token:
        """The unexpired token of this sort if there is one, else a new one."""
        held = self._first(kind, "user_name = ? AND binding = ?", account.user_name, binding)
        return held or self.issue(kind, account, seconds, binding)

    def find(self, kind: TokenKind, secret: str) -> Token | None:
        return self._first(kind, "secret = ?", secret)

    def revoke(self, secret: str) -> None:
        self._connection.execute("DELETE FROM tokens WHERE secret = ?", [secret])

    def revoke_all(self, kind: TokenKind) -> None:
        self._connection.execute("DELETE FROM tokens WHERE kind = ?", [kind.value])

    def _first(self, kind: TokenKind, condition: str, *values: str) -> Token | None:
        found = self._connection.execute(
            "SELECT secret, user_name, expires_at, binding FROM tokens "
            f"WHERE kind = ? AND expires_at > ? AND {condition}",
            [kind.value, time.time(), *values],
        ).fetchone()
        if found and (account := account_named(found[1])):
            return Token(found[0], account, found[2], found[3])
        return None
