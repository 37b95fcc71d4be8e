"""Finds the account behind a REST request: by password, OAuth token or API key."""

import sqlite3

from demo.accounts import ACCOUNTS, Account, Role, account_named
from demo.store.tokens import TokenKind, Tokens
from demo.web.messages import ApiError, Request


def account_with_password(user_name: str, password: str) -> Account | None:
    account = account_named(user_name)
    return account if account and account.password == password else None


def authenticate(connection: sqlite3.Connection, request: Request) -> Account:
    if key := request.headers.get("x-sn-apikey"):
        account = next((account for account in ACCOUNTS if account.api_key == key), None)
    elif secret := request.credential("bearer"):
        token = Tokens(connection).find(TokenKind.ACCESS, secret)
        account = token.account if token else None
    else:
        account = account_with_password(*request.basic_credentials())
        # Even an admin needs this role, and the refusal looks like that of a wrong password.
        if account and Role.BASIC_AUTH not in account.roles:
            account = None
    if account is None:
        raise ApiError(401, "User Not Authenticated", "Required to provide Auth information")
    return account
