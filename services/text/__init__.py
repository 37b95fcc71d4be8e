"""Tokens, numbers, periods, record numbers and redaction."""
