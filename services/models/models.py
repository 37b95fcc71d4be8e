"""The models of one installation. Making this loads nothing; each loads at its first use."""

from collections.abc import Callable, Sequence
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from services.control import BackgroundJob
from services.errors import DeskhandError
from services.events import Progress
from services.models.errors import BadReply
from services.models.local.reranker import Reranker
from services.models.profile import LARGE, SMALL, ModelProfile
from services.models.settings import ModelSettings
from services.settings import Environment, cache_folder

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.messages import BaseMessage

    from services.models.chat import DeskChat
    from services.models.local.chat import LocalChat

Prompts: TypeAlias = "Sequence[Sequence[BaseMessage]]"


class Models:
    """Safe to share between threads. Every failure is a `DeskhandError`."""

    def __init__(self, env: Environment) -> None:
        self.settings = ModelSettings.read(env)
        self._env = env
        self._making = Lock()
        self._made: DeskChat | None = None
        self._reranker = Reranker(self.settings.reranker)
        self._preparation: BackgroundJob | None = None

    @property
    def _chat(self) -> "DeskChat":
        # LangChain takes a second to import, which commands that use no model should not pay.
        from services.models.providers.registry import chat_model

        with self._making:
            if self._made is None:
                self._made = chat_model(self.settings, cache_folder(self._env))
            return self._made

    @property
    def label(self) -> str:
        """The chat model's name and where it runs, for people."""
        return self._chat.label

    @property
    def local(self) -> bool:
        """Whether the chat model runs in this process, and so takes `compose`."""
        return self._chat.service is None

    @property
    def local_model(self) -> "LocalChat | None":
        """The model inside `chat()`, if it is local."""
        return cast("LocalChat", self._chat.model) if self.local else None

    @property
    def profile(self) -> ModelProfile:
        model, said = self.local_model, self.settings.small
        is_small = bool(model and model.small) if said is None else said
        return SMALL if is_small else LARGE

    def chat(self, max_tokens: int | None = None) -> "DeskChat":
        """The chat model: `invoke`, `stream`, `bind_tools` and `with_structured_output`.

        It trims long prompts with a `Notice`, emits `Usage`, and obeys Stop and the deadline.
        Calls take `max_tokens` and `stop`. With `quiet_cut_off=True`, reaching `max_tokens` gives
        no `Notice`. An empty reply is an error, unless `stop` or `quiet_cut_off` may explain it.
        With `shorten=False`, a prompt that the service refuses as too long is not tried again.

        Only when `local`: `compose=f` runs `f` on a `Draft`, on the model's thread, and replies
        with the draft's text. A last message that is an `AIMessage` is continued, and only the
        continuation is yielded; a service is not sent that message.
        """
        return self._chat.model_copy(update={"max_tokens": max_tokens})

    def choose(self, messages: "Sequence[BaseMessage]", options: Sequence[str]) -> str:
        """One of `options`, in the fewest tokens. The prompt should name or show them."""
        return next(iter(self._weights(messages, options, weighed=False)))

    def weigh(self, messages: "Sequence[BaseMessage]", options: Sequence[str]) -> dict[str, float]:
        """The probability of each option, best first. Each costs about as much as a `choose`
        on a cached prompt. A service gives only its choice, with a probability of 1.
        """
        weights = self._weights(messages, options, weighed=True)
        return weights | {option: 0.0 for option in options if option not in weights}

    def probability(
        self, messages: "Sequence[BaseMessage]", options: Sequence[str], otherwise: float
    ) -> float:
        """Of the first option. `otherwise` if a server does not hold its model to the options."""
        try:
            return self.weigh(messages, options)[options[0]]
        except BadReply:
            return otherwise

    def _weights(
        self, messages: "Sequence[BaseMessage]", options: Sequence[str], weighed: bool
    ) -> dict[str, float]:
        from services.models.structured import parse_choice

        options = list(dict.fromkeys(options))
        if not options or not all(options):
            raise ValueError("Give one or more options, none of them empty.")
        if len(options) == 1:
            return {options[0]: 1.0}
        more: dict[str, Any] = {"weighed": weighed} if self.local else {}
        # Inside an agent, LangGraph would otherwise stream the choice as part of the reply.
        model = self.chat().with_config(tags=["nostream"])
        reply = model.invoke(list(messages), choices=options, quiet_cut_off=True, **more)
        weights = reply.response_metadata.get("weights") or {parse_choice(reply.text, options): 1.0}
        return dict(sorted(weights.items(), key=lambda item: -item[1]))

    def embeddings(self) -> "Embeddings":
        """Gives vectors of length 1, so their inner product is their cosine."""
        with self._making:
            return self._embeddings

    @cached_property
    def _embeddings(self) -> "Embeddings":
        from services.models.providers.registry import embedding_model

        return embedding_model(self.settings.embeddings_name, self.settings)

    @property
    def embeddings_id(self) -> str:
        """Vectors made under different ids cannot be compared."""
        return str(self.settings.embeddings_name)

    def search_embeddings(self) -> "Embeddings":
        """For finding the passage that answers a question, rather than a text that is alike."""
        if self.search_embeddings_id == self.embeddings_id:
            return self.embeddings()
        with self._making:
            return self._search_embeddings

    @cached_property
    def _search_embeddings(self) -> "Embeddings":
        from services.models.providers.registry import embedding_model

        return embedding_model(self.settings.search_embeddings_name, self.settings)

    @property
    def search_embeddings_id(self) -> str:
        return str(self.settings.search_embeddings_name)

    def rerank(self, query: str, passages: Sequence[str]) -> list[float]:
        """A logit for each passage, from about -11 (unrelated) to 11 (answers the query)."""
        return self._reranker.scores(query, passages)

    def prepare(self, warm_prompts: "Prompts | Callable[[], Prompts]" = ()) -> None:
        """Download, load and warm the chat model in the background. Returns at once.

        Each prompt is the fixed start of a real one; its last message may be unfinished. It
        runs once, unless it failed.
        """

        def work() -> None:
            if model := self.local_model:
                model.warm([])
            prompts = warm_prompts() if callable(warm_prompts) else warm_prompts
            if model:
                model.warm([prompt for prompt in prompts if prompt])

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
