"""Checks that every tool call passes before it runs, whoever wrote it."""
