"""A chat model that runs in this process."""

from pathlib import Path

from services.models.errors import ModelError
from services.models.exchange import Provider, Reply, Request
from services.models.settings import ModelSettings


class OpenVinoProvider(Provider):
    def __init__(self, source: str, settings: ModelSettings, cache: Path) -> None:
        self.label = f"{Path(source).name} (local)"

    @property
    def small(self) -> bool:
        return True

    def reply(self, request: Request) -> Reply:
        raise ModelError("The local chat model is not built yet.")
