"""OpenAI and any server that speaks Chat Completions. Azure's endpoint is used the same way."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import numpy as np
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from services.batches import batched
from services.control import check_stop
from services.errors import SettingsError
from services.models.background import hang_up_on_stop
from services.models.chat import DeskChat
from services.models.service import RETRIES, Service, explained_by
from services.models.settings import ModelSettings
from services.models.streams import Reasoning
from services.network import httpx_options

if TYPE_CHECKING:
    from langchain_openai import OpenAIEmbeddings

OPENAI_URL = "https://api.openai.com/v1"
TEXTS_PER_REQUEST = 64
# A token is at least a byte, and OpenAI's embedding models take 8,192 tokens.
MAX_TEXT_BYTES = 8000


@dataclass(frozen=True)
class Endpoint:
    service: Service
    url: str
    key: SecretStr | Callable[[], str]
    """A function gives a token that is fresh."""
    compatible: bool = False
    """A server of someone else's making, which is sure to speak only Chat Completions."""


def openai_endpoint(settings: ModelSettings) -> Endpoint:
    key = settings.openai_key or SecretStr("")
    service = Service("OpenAI", "OPENAI_API_KEY", "OPENAI_BASE_URL", key=key.get_secret_value())
    url = settings.openai_url
    host = host_of(url, "OPENAI_BASE_URL") if url else ""
    if not url or f".{host}".endswith(".api.openai.com"):
        settings.require("OpenAI", "openai_key")
        return Endpoint(service, url or OPENAI_URL, key)
    service = replace(service, name=f"The model server at {host}")
    # The client insists on a key, though a server on one's own machine seldom has one.
    return Endpoint(service, url, key or SecretStr("none"), compatible=True)


def host_of(url: str, setting: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in {"http", "https"} or not parts.hostname:
        raise SettingsError(f"{setting} is not a web address.", "Start it with https://.")
    return parts.netloc.rpartition("@")[2]


def openai_chat(name: str, endpoint: Endpoint, settings: ModelSettings) -> DeskChat:
    reasoning = Reasoning() if endpoint.compatible else Reasoning(unopened=False)

    @cache
    def connect() -> BaseChatModel:
        from openai import DefaultHttpxClient

        from services.models.providers.openai_apis import ChatCompletions, Responses

        model = (ChatCompletions if endpoint.compatible else Responses)(
            model=name,
            base_url=endpoint.url,
            api_key=endpoint.key,
            timeout=settings.timeout,
            max_retries=RETRIES,
            stream_usage=True,
            # Or it warns, wrongly for a client of our own, that the proxy is not used.
            http_socket_options=(),
            http_client=DefaultHttpxClient(
                event_hooks=hang_up_on_stop(), **httpx_options(endpoint.url)
            ),
        )
        # A deployment's name does not reveal its model, and most of OpenAI's reason.
        reasoning.expected = (model.profile or {}).get("reasoning_output", not endpoint.compatible)
        return model

    where = urlsplit(endpoint.url).hostname if endpoint.compatible else endpoint.service.name
    return DeskChat(
        label=f"{name} ({where})",
        connect=connect,
        service=endpoint.service,
        settings=settings,
        reasoning=reasoning,
    )


class HostedEmbeddings(Embeddings):
    def __init__(self, name: str, endpoint: Endpoint, settings: ModelSettings) -> None:
        self._name = name
        self._endpoint = endpoint
        self._service = replace(endpoint.service, model_setting="DESKHAND_EMBEDDINGS")
        self._timeout = settings.timeout

    @cached_property
    def _client(self) -> "OpenAIEmbeddings":
        from langchain_openai import OpenAIEmbeddings
        from openai import DefaultHttpxClient

        return OpenAIEmbeddings(
            model=self._name,
            openai_api_base=self._endpoint.url,
            openai_api_key=self._endpoint.key,
            request_timeout=self._timeout,
            max_retries=RETRIES,
            http_client=DefaultHttpxClient(**httpx_options(self._endpoint.url)),
            # The check downloads a tokenizer, and sends token numbers that only OpenAI reads.
            check_embedding_ctx_length=False,
        )

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        vectors: list[list[float]] = []
        for whole in batched(texts, TEXTS_PER_REQUEST):
            check_stop()
            batch = [
                text.encode()[:MAX_TEXT_BYTES].decode(errors="ignore") or " " for text in whole
            ]
            with explained_by(self._service):
                rows = np.array(self._client.embed_documents(batch))
            vectors += (rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)).tolist()
        return vectors

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]
