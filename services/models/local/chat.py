"""The LangChain chat model that runs in this process, shared by everyone who uses it."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field, InstanceOf, PrivateAttr

from services.control import BackgroundJob, emit, stop_signal
from services.errors import Stopped
from services.events import Progress
from services.models.background import in_background
from services.models.local.availability import require_openvino
from services.models.local.demand import DEMAND, RequestQueue
from services.models.local.draft import Draft
from services.models.local.lazy import Lazy
from services.models.local.prompt import Template
from services.models.local.writer import write_reply
from services.models.settings import ModelSettings

if TYPE_CHECKING:
    from services.models.local.engine import Engine

STRONG_FROM_BILLIONS = 7
TOKENS_PER_WARMING_SLICE = 96


class LocalChat(BaseChatModel):
    """Calls take `max_tokens`, and the keywords of `write_reply`. Making it loads nothing."""

    DEFAULT_MAX_TOKENS: ClassVar[int] = 768

    source: str
    """A Hugging Face repository, or a folder."""
    folder: Path
    """Where converted models are kept."""
    settings: InstanceOf[ModelSettings] = Field(exclude=True, repr=False)
    _engine: Lazy["Engine"] = PrivateAttr()
    _queue: RequestQueue = PrivateAttr(default_factory=RequestQueue)
    _fixed: list[Sequence[BaseMessage]] = PrivateAttr(default_factory=list)
    _warmed_at: int = PrivateAttr(0)
    _rewarming: BackgroundJob = PrivateAttr()

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        self._engine = Lazy("load-model", self._load)
        self._rewarming = BackgroundJob("rewarm-model", lambda: self.warm(self._fixed))

    @property
    def _llm_type(self) -> str:
        return "openvino"

    @property
    def model_name(self) -> str:
        return Path(self.source).name

    @property
    def small(self) -> bool:
        """Told from the name, as the answer is needed before anything is downloaded."""
        name = self.model_name.replace("_", "-")
        billions = re.search(r"(?<![\w.])(\d+(?:\.\d+)?)b\b", name, re.IGNORECASE)
        return not billions or float(billions[1]) < STRONG_FROM_BILLIONS

    @property
    def window(self) -> int:
        return self._engine.get().window

    def get_num_tokens(self, text: str) -> int:
        engine = self._engine.get()
        # Past any window, a sample is exact enough, and a huge text is not tokenized whole.
        sample = text[: engine.window * 16]
        return len(engine.encode(sample)) * len(text) // len(sample) if sample else 0

    def pending_setup(self) -> str | None:
        """What slow, one-time work the first request would start."""
        require_openvino()
        from services.models.local.install import check_room, ready_folder
        from services.models.local.machine import check_device

        device = self.settings.device.upper()
        check_device(device)
        if ready_folder(self.source, self.folder, device):
            return None
        check_room(self.source, self.folder)
        return f"{self.model_name} has not been downloaded and converted yet."

    def warm(self, prompts: Sequence[Sequence[BaseMessage]]) -> None:
        """Load the model, and get ready to answer prompts that start like these."""
        engine = self._engine.get()
        self._fixed = list(prompts) or self._fixed
        for done, prompt in enumerate(prompts):
            emit(Progress(label=f"Warming up {self.model_name}", done=done, total=len(prompts)))
            ends_in_request = isinstance(prompt[-1], HumanMessage)
            messages = [*prompt, *([] if ends_in_request else [HumanMessage("")])]
            ids = engine.encode(Template(engine.tokenizer).render(messages))
            list(in_background(partial(self._warm, engine, ids[: engine.window - 1]), daemon=False))
        self._warmed_at = engine.cached_tokens

    def bind_tools(
        self,
        tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool],
        *,
        tool_choice: str | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """Any `tool_choice` makes the reply a call of one of the tools."""
        functions = [convert_to_openai_tool(tool) for tool in tools]
        return self.bind(tools=functions, must_call=bool(tool_choice), **kwargs)

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        return generate_from_stream(self._stream(messages, stop, **kwargs))

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        write = partial(self._write, self._engine.get(), messages, stop=stop or (), **kwargs)
        # Not a daemon: Python crashes if it ends while a thread is inside the runtime.
        for chunk in in_background(write, daemon=False):
            yield ChatGenerationChunk(message=chunk)

    def _write(
        self,
        engine: "Engine",
        messages: list[BaseMessage],
        send: Callable[[AIMessageChunk], None],
        max_tokens: int = DEFAULT_MAX_TOKENS,
        **options: Any,
    ) -> None:
        shown: list[Progress] = []
        # The runtime calls back on threads of its own, which do not see this one's control.
        abandoned = partial(_is_abandoned, stop_signal())

        def show(progress: Progress) -> None:
            if abandoned():
                raise Stopped
            if progress not in shown[-1:]:
                shown.append(progress)
                emit(progress)

        def while_waiting(ahead: int) -> None:
            show(Progress(label=f"Waiting for the model: number {ahead} in the queue"))

        template = Template(engine.tokenizer)
        prompt = template.render(messages, options.get("tools", ()))
        ids = engine.encode(prompt)
        draft = Draft(engine, prompt, max_tokens, abandoned)
        with DEMAND.request(), self._queue.turn(while_waiting):
            for done, total in engine.read_ahead(ids):
                show(Progress(label="The model is reading", done=done, total=total))
            if shown:
                show(Progress(label="The model is writing"))
            last = write_reply(
                draft, template, lambda text: send(AIMessageChunk(content=text)), **options
            )
        last.usage_metadata = {
            "input_tokens": len(ids),
            "output_tokens": draft.generated_tokens,
            "total_tokens": len(ids) + draft.generated_tokens,
        }
        send(last)
        # Reading a fixed prompt again takes many seconds, and using it while it is cached does not.
        if engine.cached_tokens - self._warmed_at > engine.window // 2:
            self._rewarming.start()

    def _warm(self, engine: "Engine", ids: list[int], send: Callable[[None], None]) -> None:
        """Queue anew for each slice, so that a person waits for one slice at most."""
        slices = engine.read_ahead(ids, TOKENS_PER_WARMING_SLICE)
        while not _is_abandoned(stop_signal()):
            DEMAND.give_way()
            with self._queue.turn(lambda ahead: None):
                if next(slices, None) is None:
                    engine.complete(ids, max_tokens=1)
                    return

    def _load(self) -> "Engine":
        require_openvino()
        from services.models.local.engine import Engine
        from services.models.local.install import installed
        from services.models.local.machine import check_device

        device = self.settings.device.upper()
        check_device(device)
        folder = installed(self.source, self.folder, device)
        emit(Progress(label=f"Loading {self.model_name}"))
        return Engine(folder, device, self.settings.window)


def _is_abandoned(stop: threading.Event) -> bool:
    return stop.is_set() or not threading.main_thread().is_alive()
