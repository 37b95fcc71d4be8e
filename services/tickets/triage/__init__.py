"""Triage: similar incidents, and a suggested group and category, from a person's own history."""
