"""Encoded queries, from text to SQL."""
