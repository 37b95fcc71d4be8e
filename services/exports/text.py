"""Bytes as text."""

from typing import IO

from bs4 import UnicodeDammit


def as_utf8(file: IO[bytes]) -> bytes:
    """ServiceNow and Excel write Windows-1252, UTF-8, or UTF-16 with a byte-order mark."""
    text = UnicodeDammit(file.read(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return (text or "").encode()
