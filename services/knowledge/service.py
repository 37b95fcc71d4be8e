"""Ask, for one person: search the knowledge base and answer from it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from services.events import Event, Source, Turn

if TYPE_CHECKING:
    from services.desk import Desk


class Knowledge:
    def __init__(self, desk: "Desk") -> None:
        self._desk = desk

    def ask(self, question: str, history: list[Turn]) -> Iterator[Event]:
        """Steps, then `Sources`, then the checked answer as `Text`."""
        raise NotImplementedError

    def search(self, text: str, k: int = 5, *, relevant_only: bool = False) -> list[Source]:
        """The best passage of each of the best `k` articles that this person may read.

        With `relevant_only`, articles that do not bear on `text` are left out.
        """
        raise NotImplementedError

    def sync(self) -> object:
        """Bring passages and vectors up to date, and wait for it."""
        raise NotImplementedError

    def start_sync(self) -> None:
        """Sync in the background, unless that was done a moment ago."""
        raise NotImplementedError
