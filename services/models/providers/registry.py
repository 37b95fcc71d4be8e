"""The providers by name."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from langchain_core.embeddings import Embeddings

from services.errors import SettingsError
from services.models.chat import DeskChat
from services.models.local.chat import LocalChat
from services.models.local.embeddings import LocalEmbeddings
from services.models.providers.azure import azure_endpoint
from services.models.providers.openai import HostedEmbeddings, openai_chat, openai_endpoint
from services.models.providers.watsonx import watsonx_chat
from services.models.settings import ModelName, ModelSettings
from services.models.streams import Reasoning

T = TypeVar("T")


def chat_model(settings: ModelSettings, cache: Path) -> DeskChat:
    makers: dict[str, Callable[[str], DeskChat]] = {
        "openai": lambda name: openai_chat(name, openai_endpoint(settings), settings),
        "azure": lambda name: openai_chat(name, azure_endpoint(settings), settings),
        "watsonx": lambda name: watsonx_chat(name, settings),
        "openvino": lambda name: _local_chat(name, settings, cache),
    }
    return _make(makers, settings.chat_name, "DESKHAND_MODEL")


def embedding_model(model: ModelName, settings: ModelSettings) -> Embeddings:
    makers: dict[str, Callable[[str], Embeddings]] = {
        "openai": lambda name: HostedEmbeddings(name, openai_endpoint(settings), settings),
        "azure": lambda name: HostedEmbeddings(name, azure_endpoint(settings), settings),
        "openvino": LocalEmbeddings,
    }
    return _make(makers, model, "DESKHAND_EMBEDDINGS")


def _local_chat(source: str, settings: ModelSettings, cache: Path) -> DeskChat:
    model = LocalChat(source=source, folder=cache, settings=settings)
    return DeskChat(
        label=f"{model.model_name} (local)",
        connect=lambda: model,
        settings=settings,
        reasoning=Reasoning(unopened=False),
    )


def _make(makers: Mapping[str, Callable[[str], T]], model: ModelName, setting: str) -> T:
    if model.provider not in makers or not model.name:
        raise SettingsError(
            f"{setting} does not name a provider and a model.",
            f"Write it as PROVIDER:NAME, where PROVIDER is one of {', '.join(makers)}.",
        )
    return makers[model.provider](model.name)
