"""Checks each sentence against the sources before it is shown, and cites it."""
