"""The base of typed values that a model may write."""

from pydantic import BaseModel, ConfigDict


class StrictModel(BaseModel):
    """A misspelt key must fail, or a model's filter could be dropped unseen."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
