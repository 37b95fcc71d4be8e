"""The models of one installation. Making this loads nothing; each loads at its first use."""

from collections.abc import Callable, Sequence
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, TypeAlias

from services.control import BackgroundJob
from services.errors import DeskhandError
from services.events import Progress
from services.models.local.reader import Reader
from services.models.local.reranker import Reranker
from services.models.settings import ModelSettings
from services.settings import Environment, cache_folder

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import BaseMessage

    from services.models.line import Line

Prompts: TypeAlias = "Sequence[Sequence[BaseMessage]]"


class Models:
    """Safe to share between threads. Every failure is a `DeskhandError`."""

    def __init__(self, env: Environment) -> None:
        self.settings = ModelSettings.read(env)
        self._env = env
        self._making = Lock()
        self._line: Line | None = None
        self._reranker = Reranker(self.settings.reranker)
        self._reader = Reader(self.settings.reader)
        self._preparation: BackgroundJob | None = None

    @property
    def line(self) -> "Line":
        # LangChain takes a second to import, which commands that use no model should not pay.
        from services.models.line import Line
        from services.models.providers.registry import chat_provider

        with self._making:
            if self._line is None:
                provider = chat_provider(self.settings, cache_folder(self._env))
                self._line = Line(provider, self.settings)
            return self._line

    @property
    def label(self) -> str:
        """The chat model's name and where it runs, for people."""
        return self.line.provider.label

    @property
    def small(self) -> bool:
        """Whether the chat model is a weak one, for which code should do more."""
        return self.line.provider.small if self.settings.small is None else self.settings.small

    def chat(self, max_tokens: int | None = None) -> "BaseChatModel":
        """The chat model: `invoke`, `stream`, `bind_tools` and `with_structured_output`.

        It trims long prompts with a `Notice`, emits `Usage` and obeys Stop. Calls take
        `max_tokens` and `stop`; with `quiet_cut_off=True`, reaching `max_tokens` gives no
        `Notice`. A local model continues a last message that is an `AIMessage`, and yields only
        the continuation. A service is not sent that message, so use it only when `small`.
        """
        from services.models.chat import DeskChat

        return DeskChat(line=self.line, max_tokens=max_tokens)

    def choose(self, messages: "Sequence[BaseMessage]", options: Sequence[str]) -> str:
        """One of `options`, in the fewest tokens. The prompt should name or show them."""
        return next(iter(self._weights(messages, options, weighed=False)))

    def weigh(self, messages: "Sequence[BaseMessage]", options: Sequence[str]) -> dict[str, float]:
        """The probability of each option, best first. Each costs about as much as a `choose`
        on a cached prompt. A service gives only its choice, with a probability of 1.
        """
        weights = self._weights(messages, options, weighed=True)
        return weights | {option: 0.0 for option in options if option not in weights}

    def _weights(
        self, messages: "Sequence[BaseMessage]", options: Sequence[str], weighed: bool
    ) -> dict[str, float]:
        from services.models.exchange import Request, whole
        from services.models.structured import parse_choice

        options = list(dict.fromkeys(options))
        if not options or not all(options):
            raise ValueError("Give one or more options, none of them empty.")
        if len(options) == 1:
            return {options[0]: 1.0}
        text, ending = whole(self.line.reply(Request(messages, options=options, weighed=weighed)))
        weights = ending.weights or {parse_choice(text, options): 1.0}
        return dict(sorted(weights.items(), key=lambda item: -item[1]))

    def embeddings(self) -> "Embeddings":
        """Gives vectors of length 1, so their inner product is their cosine."""
        with self._making:
            return self._embeddings

    @cached_property
    def _embeddings(self) -> "Embeddings":
        from services.models.providers.registry import embeddings_provider

        return embeddings_provider(self.settings)

    @property
    def embeddings_id(self) -> str:
        """Vectors made under different ids cannot be compared."""
        return str(self.settings.embeddings_name)

    def rerank(self, query: str, passages: Sequence[str]) -> list[float]:
        """A logit for each passage, from about -11 (unrelated) to 11 (answers the query)."""
        return self._reranker.scores(query, passages)

    def answer_margins(self, question: str, passages: Sequence[str]) -> list[float]:
        """For each passage, how far its best answer outscores "no answer", as a logit."""
        return self._reader.margins(question, passages)

    def prepare(self, warm_prompts: "Prompts | Callable[[], Prompts]" = ()) -> None:
        """Download, load and warm the chat model in the background. Returns at once.

        Each prompt is the fixed start of a real one; its last message may be unfinished. It
        runs once, unless it failed.
        """

        def work() -> None:
            from services.models.exchange import Request

            self.line.provider.warm([])
            prompts = warm_prompts() if callable(warm_prompts) else warm_prompts
            self.line.provider.warm([Request(prompt) for prompt in prompts if prompt])
            if self.small:
                self._reader.load()

        with self._making:
            if self._preparation is None or self._preparation.error:
                self._preparation = BackgroundJob("prepare-model", work)
                self._preparation.start()

    def wait_until_prepared(self) -> None:
        if self._preparation:
            self._preparation.wait()

    @property
    def progress(self) -> Progress | None:
        """What `prepare` is doing now."""
        return self._preparation.progress if self._preparation else None

    @property
    def error(self) -> DeskhandError | None:
        """Why `prepare` failed."""
        return self._preparation.error if self._preparation else None
