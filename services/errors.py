"""The root of the errors that users see. Each package adds its own beneath `DeskhandError`."""


class DeskhandError(Exception):
    """A failure told as its cause and the next step. Front ends show it with no traceback."""

    def __init__(self, cause: str, next_step: str = "") -> None:
        super().__init__(f"{cause} {next_step}".strip())
        self.cause = cause
        self.next_step = next_step


class SettingsError(DeskhandError):
    """A setting is missing, half filled in or malformed."""


class Stopped(Exception):
    """The user pressed Stop. Not a `DeskhandError`, so handlers of failures let it through."""
