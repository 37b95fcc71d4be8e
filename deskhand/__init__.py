"""The installed entry point of Deskhand."""
