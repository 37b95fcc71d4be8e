"""The providers by name."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from langchain_core.embeddings import Embeddings

from services.errors import SettingsError
from services.models.exchange import Provider
from services.models.local.embeddings import LocalEmbeddings
from services.models.providers.openai import (
    HostedEmbeddings,
    OpenAIProvider,
    azure_endpoint,
    openai_endpoint,
)
from services.models.providers.openvino import OpenVinoProvider
from services.models.providers.watsonx import WatsonxProvider
from services.models.settings import ModelName, ModelSettings

T = TypeVar("T")


def chat_provider(settings: ModelSettings, cache: Path) -> Provider:
    makers: dict[str, Callable[[str], Provider]] = {
        "openai": lambda name: OpenAIProvider(name, openai_endpoint(settings), settings),
        "azure": lambda name: OpenAIProvider(name, azure_endpoint(settings), settings),
        "watsonx": lambda name: WatsonxProvider(name, settings),
        "openvino": lambda name: OpenVinoProvider(name, settings, cache),
    }
    return _make(makers, settings.chat_name, "DESKHAND_MODEL")


def embeddings_provider(settings: ModelSettings) -> Embeddings:
    makers: dict[str, Callable[[str], Embeddings]] = {
        "openai": lambda name: HostedEmbeddings(name, openai_endpoint(settings), settings),
        "azure": lambda name: HostedEmbeddings(name, azure_endpoint(settings), settings),
        "openvino": LocalEmbeddings,
    }
    return _make(makers, settings.embeddings_name, "DESKHAND_EMBEDDINGS")


def _make(makers: Mapping[str, Callable[[str], T]], model: ModelName, setting: str) -> T:
    if model.provider not in makers or not model.name:
        raise SettingsError(
            f"{setting} does not name a provider and a model.",
            f"Write it as PROVIDER:NAME, where PROVIDER is one of {', '.join(makers)}.",
        )
    return makers[model.provider](model.name)
