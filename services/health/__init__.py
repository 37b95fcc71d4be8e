"""Checks of the whole set-up."""
