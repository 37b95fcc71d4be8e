"""Whole replies to requests as people type them. README.md has the format of the sets."""
