"""What can go wrong with a model.

DeskhandError
└── ModelError
    ├── PromptTooLong   the model refused the prompt for its length
    ├── ShapeRefused    the service cannot hold a reply to a schema
    └── BadReply        the model answered, but not in a form that can be used
"""

from services.errors import DeskhandError

TRY_ANOTHER_WAY = "Put the request another way, or choose a stronger model with DESKHAND_MODEL."


class ModelError(DeskhandError):
    """A model could not be loaded or reached, or it failed."""


class PromptTooLong(ModelError):
    def __init__(self) -> None:
        super().__init__(
            "The request is too long for the model, even when shortened.",
            "Start a new conversation, or choose a model with a larger window.",
        )


class ShapeRefused(ModelError):
    pass


class BadReply(ModelError):
    def __init__(self, cause: str) -> None:
        super().__init__(cause, TRY_ANOTHER_WAY)
