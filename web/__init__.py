"""The HTTP side of the app: what runs before a request reaches a page."""
