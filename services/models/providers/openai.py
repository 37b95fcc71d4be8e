"""OpenAI, Azure OpenAI, and any server that speaks Chat Completions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import numpy as np
from langchain_core.embeddings import Embeddings
from pydantic import SecretStr

from services.control import check_stop
from services.errors import SettingsError
from services.models.exchange import DEFAULT_WINDOW, Request
from services.models.providers.hosted import RETRIES, HostedProvider, Service
from services.models.settings import ModelSettings

if TYPE_CHECKING:
    from langchain_openai import ChatOpenAI, OpenAIEmbeddings

OPENAI_URL = "https://api.openai.com/v1"
REASONING_TOKENS = 4096
TEXTS_PER_REQUEST = 64
# A token is at least a byte, and OpenAI's embedding models take 8,192 tokens.
LONGEST_TEXT_BYTES = 8000


@dataclass(frozen=True)
class Endpoint:
    service: Service
    url: str
    key: SecretStr
    compatible: bool = False
    """A server of someone else's making."""


def openai_endpoint(settings: ModelSettings) -> Endpoint:
    key = settings.openai_key or SecretStr("")
    service = Service("OpenAI", "OPENAI_API_KEY", "OPENAI_BASE_URL", key=key.get_secret_value())
    if not settings.openai_url:
        settings.require("OpenAI", "openai_key")
        return Endpoint(service, OPENAI_URL, key)
    host = _host(settings.openai_url, "OPENAI_BASE_URL")
    service = replace(service, name=f"The model server at {host}")
    # The client insists on a key, though a server on one's own machine seldom has one.
    return Endpoint(service, settings.openai_url, key or SecretStr("none"), compatible=True)


def azure_endpoint(settings: ModelSettings) -> Endpoint:
    """Azure's v1 API is OpenAI's own, with deployments as model names and no API version."""
    settings.require("Azure OpenAI", "azure_url", "azure_key")
    url, key = settings.azure_url or "", settings.azure_key or SecretStr("")
    _host(url, "AZURE_OPENAI_ENDPOINT")
    service = Service(
        "Azure OpenAI", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", key=key.get_secret_value()
    )
    return Endpoint(service, url.rstrip("/").partition("/openai/")[0] + "/openai/v1", key)


def _host(url: str, setting: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in {"http", "https"} or not parts.hostname:
        raise SettingsError(f"{setting} is not a web address.", "Start it with https://.")
    return parts.netloc.rpartition("@")[2]


class OpenAIProvider(HostedProvider):
    def __init__(self, name: str, endpoint: Endpoint, settings: ModelSettings) -> None:
        self.service = endpoint.service
        where = urlsplit(endpoint.url).hostname if endpoint.compatible else endpoint.service.name
        self.label = f"{name} ({where})"
        self._name = name
        self._endpoint = endpoint
        self._timeout = settings.timeout

    @cached_property
    def client(self) -> "ChatOpenAI":
        from langchain_openai import ChatOpenAI

        compatible = self._endpoint.compatible
        return ChatOpenAI(
            model=self._name,
            base_url=self._endpoint.url,
            api_key=self._endpoint.key,
            timeout=self._timeout,
            max_retries=RETRIES,
            stream_usage=True,
            # Reasoning models refuse a temperature, and a deployment's name does not reveal one.
            temperature=0 if compatible and not self._name.startswith(("gpt-", "o")) else None,
            # Some of OpenAI's models need its Responses API, which keeps a copy unless told not to.
            use_responses_api=False if compatible else None,
            store=None if compatible else False,
        )

    @property
    def window(self) -> int:
        return (self.client.profile or {}).get("max_input_tokens", DEFAULT_WINDOW)

    def options(self, request: Request) -> dict[str, Any]:
        options = super().options(request)
        profile = self.client.profile or {}
        # Hidden reasoning counts against the limit, so a model that may reason gets room for it.
        if request.max_tokens and profile.get("reasoning_output", not self._endpoint.compatible):
            options["max_tokens"] += REASONING_TOKENS
        # OpenAI's newer models refuse stop strings, so there they are applied to the reply only.
        if not self._endpoint.compatible:
            options.pop("stop", None)
        return options


class HostedEmbeddings(Embeddings):
    def __init__(self, name: str, endpoint: Endpoint, settings: ModelSettings) -> None:
        self._name = name
        self._endpoint = endpoint
        self._service = replace(endpoint.service, model_setting="DESKHAND_EMBEDDINGS")
        self._timeout = settings.timeout

    @cached_property
    def _client(self) -> "OpenAIEmbeddings":
        from langchain_openai import OpenAIEmbeddings

        return OpenAIEmbeddings(
            model=self._name,
            openai_api_base=self._endpoint.url,
            openai_api_key=self._endpoint.key,
            request_timeout=self._timeout,
            max_retries=RETRIES,
            # The check downloads a tokenizer, and sends token numbers that only OpenAI reads.
            check_embedding_ctx_length=False,
        )

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        vectors: list[list[float]] = []
        for start in range(0, len(texts), TEXTS_PER_REQUEST):
            check_stop()
            batch = [
                text.encode()[:LONGEST_TEXT_BYTES].decode(errors="ignore") or " "
                for text in texts[start : start + TEXTS_PER_REQUEST]
            ]
            with self._service.explained():
                rows = np.array(self._client.embed_documents(batch))
            vectors += (rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)).tolist()
        return vectors

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]
