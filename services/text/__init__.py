"""Tokens, numbers, periods, record numbers, redaction, and readers of HTML, wiki text and Word."""
