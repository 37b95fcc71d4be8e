"""The REST and OAuth endpoints."""
