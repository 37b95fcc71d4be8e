"""The Action page."""
