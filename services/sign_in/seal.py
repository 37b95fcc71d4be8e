"""Encrypts what must be secret at rest or in a cookie, with the key in the settings."""

import base64
import hashlib
from typing import TypeVar

from cryptography.fernet import Fernet, InvalidToken
from pydantic import BaseModel, SecretStr, ValidationError

from services.errors import SettingsError

M = TypeVar("M", bound=BaseModel)


class Seal:
    def __init__(self, secret_key: SecretStr | None) -> None:
        if secret_key is None:
            raise SettingsError(
                "DESKHAND_SECRET_KEY is missing, and sign-in needs it to encrypt tokens.",
                'Make one with: python3 -c "import secrets; print(secrets.token_urlsafe(32))"',
            )
        digest = hashlib.sha256(secret_key.get_secret_value().encode()).digest()
        self._fernet = Fernet(base64.urlsafe_b64encode(digest))

    def close(self, content: BaseModel) -> str:
        return self._fernet.encrypt(content.model_dump_json().encode()).decode()

    def open(self, shape: type[M], sealed: str, max_seconds: int | None = None) -> M | None:
        """None if it was altered, is too old, or was sealed with another key."""
        try:
            return shape.model_validate_json(self._fernet.decrypt(sealed.encode(), max_seconds))
        except (InvalidToken, ValidationError):
            return None
