"""A chat model that runs in this process, shared by everyone who uses it."""

import re
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from langchain_core.messages import HumanMessage

from services.control import emit
from services.errors import Stopped
from services.events import Progress
from services.models.exchange import Ending, Provider, Reply, Request
from services.models.local.draft import Draft
from services.models.local.lazy import Lazy
from services.models.local.prompt import Template
from services.models.local.turn_queue import TurnQueue
from services.models.local.writer import write_reply
from services.models.relay import Outlet, relay
from services.models.settings import ModelSettings

if TYPE_CHECKING:
    from services.models.local.engine import Engine

DEFAULT_MAX_TOKENS = 768
STRONG_FROM_BILLIONS = 7


class OpenVinoProvider(Provider):
    constrains_replies = True

    def __init__(self, source: str, settings: ModelSettings, cache: Path) -> None:
        self._name = Path(source).name
        self.label = f"{self._name} (local)"
        self._source = source
        self._cache = cache
        self._settings = settings
        self._engine = Lazy("load-model", self._load)
        self._queue = TurnQueue()

    @property
    def small(self) -> bool:
        """Told from the name, as the answer is needed before anything is downloaded."""
        billions = re.search(r"(?<![\w.])(\d+(?:\.\d+)?)b\b", self._name.replace("_", "-"), re.I)
        return not billions or float(billions[1]) < STRONG_FROM_BILLIONS

    @property
    def window(self) -> int:
        return self._engine.get().window

    def count_tokens(self, text: str) -> int:
        engine = self._engine.get()
        # Past any window, a sample is exact enough, and a huge text is not tokenized whole.
        sample = text[: engine.window * 16]
        return len(engine.encode(sample)) * len(text) // len(sample) if sample else 0

    def pending_setup(self) -> str | None:
        from services.models.local.install import check_device, ready_folder

        check_device(self._settings.device.upper())
        if ready_folder(self._source, self._cache):
            return None
        return f"{self._name} has not been downloaded and converted yet."

    def warm(self, requests: Sequence[Request]) -> None:
        engine = self._engine.get()
        for done, request in enumerate(requests):
            emit(Progress(label=f"Warming up {self._name}", done=done, total=len(requests)))
            ends_in_request = isinstance(request.messages[-1], HumanMessage)
            messages = [*request.messages, *([] if ends_in_request else [HumanMessage("")])]
            ids = engine.encode(Template(engine.tokenizer).render(Request(messages)))
            list(relay(partial(self._warm, engine, ids[: engine.window - 1]), daemon=False))

    def reply(self, request: Request) -> Reply:
        # Not a daemon: Python crashes if it ends while a thread is inside the runtime.
        for piece in relay(partial(self._write, self._engine.get(), request), daemon=False):
            if isinstance(piece, Progress):
                emit(piece)
            else:
                yield piece

    def _write(
        self, engine: "Engine", request: Request, outlet: Outlet[str | Ending | Progress]
    ) -> None:
        shown: list[Progress] = []

        def show(progress: Progress) -> None:
            if progress not in shown[-1:]:
                shown.append(progress)
                outlet.send(progress)

        def abandoned() -> bool:
            return outlet.abandoned.is_set() or not threading.main_thread().is_alive()

        def while_waiting(ahead: int) -> None:
            if abandoned():
                raise Stopped
            show(Progress(label=f"Waiting for the model: number {ahead} in the queue"))

        template = Template(engine.tokenizer)
        prompt = template.render(request)
        ids = engine.encode(prompt)
        draft = Draft(engine, prompt, request.max_tokens or DEFAULT_MAX_TOKENS, abandoned)
        with self._queue.turn(while_waiting):
            for done, total in engine.read_ahead(ids):
                if abandoned():
                    return
                show(Progress(label="The model is reading", done=done, total=total))
            if shown:
                show(Progress(label="The model is writing"))
            ending = write_reply(draft, request, template, outlet.send)
        outlet.send(replace(ending, input_tokens=len(ids), output_tokens=draft.generated_tokens))

    def _warm(self, engine: "Engine", ids: list[int], outlet: Outlet[None]) -> None:
        """Queue anew for each slice, so that a person waits for one slice at most."""
        slices = engine.read_ahead(ids)
        while threading.main_thread().is_alive() and not outlet.abandoned.is_set():
            with self._queue.turn(lambda ahead: None):
                if next(slices, None) is None:
                    engine.complete(ids, max_tokens=1)
                    return

    def _load(self) -> "Engine":
        from services.models.local.engine import Engine
        from services.models.local.install import check_device, installed

        device = self._settings.device.upper()
        check_device(device)
        folder = installed(self._source, self._cache)
        emit(Progress(label=f"Loading {self._name}"))
        return Engine(folder, device, self._settings.window)
