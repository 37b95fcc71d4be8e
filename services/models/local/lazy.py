"""Load something once, at its first use."""

from collections.abc import Callable
from typing import Generic, TypeVar

from services.control import BackgroundJob

T = TypeVar("T")


class Lazy(Generic[T]):
    """Everyone who waits sees the progress and can stop waiting. A failed load is tried again."""

    def __init__(self, name: str, load: Callable[[], T]) -> None:
        self._loaded: list[T] = []
        self._load = load
        self._job = BackgroundJob(name, self._load_once)

    def _load_once(self) -> None:
        if not self._loaded:
            self._loaded.append(self._load())

    def get(self) -> T:
        while not self._loaded:
            self._job.start()
            self._job.wait()
        return self._loaded[0]
