"""What can go wrong with a model.

DeskhandError
└── ModelError
    ├── DeadlinePassed      the reply was not complete in time
    ├── RequestRefused      the service found fault with the request
    │   ├── PromptTooLong   for its length
    │   └── SchemaRefused   as it cannot hold a reply to a schema
    └── BadReply            the model answered, but not in a form that can be used
        └── EmptyReply      with no text and no call
"""

from services.errors import DeskhandError

TRY_ANOTHER_WAY = "Put the request another way, or choose a stronger model with DESKHAND_MODEL."


class ModelError(DeskhandError):
    """A model could not be loaded or reached, or it failed."""


class DeadlinePassed(ModelError):
    def __init__(self, seconds: float) -> None:
        super().__init__(
            f"The model did not finish its reply in {seconds:g} seconds.",
            "Try again, or raise DESKHAND_MODEL_DEADLINE.",
        )


class RequestRefused(ModelError):
    pass


class PromptTooLong(RequestRefused):
    def __init__(self, reason: str = "") -> None:
        super().__init__(
            f"The request is too long for the model, even when shortened. {reason}".strip(),
            "Start a new conversation, or choose a model with a larger window.",
        )
        self.reason = reason


class SchemaRefused(RequestRefused):
    pass


class BadReply(ModelError):
    def __init__(self, cause: str, next_step: str = TRY_ANOTHER_WAY) -> None:
        super().__init__(cause, next_step)


class EmptyReply(BadReply):
    pass
