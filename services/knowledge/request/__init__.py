"""Reads a message: what to search for, for whom and in what form, or what else is wanted."""
