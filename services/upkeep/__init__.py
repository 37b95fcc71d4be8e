"""Keeping an installation in order: warm-up, retention, backup."""
