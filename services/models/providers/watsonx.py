"""IBM watsonx.ai, through langchain-ibm. It is an extra, as it holds pandas back."""

import logging
from collections.abc import Iterator
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGenerationChunk

from services.errors import SettingsError
from services.models.background import hang_up_on_stop
from services.models.chat import DeskChat
from services.models.service import RETRIES, Service
from services.models.settings import ModelSettings
from services.network import httpx_options


def watsonx_chat(name: str, settings: ModelSettings) -> DeskChat:
    settings.require("watsonx", "watsonx_url", "watsonx_key", "watsonx_project")
    if not find_spec("langchain_ibm"):
        raise SettingsError(
            "watsonx needs a package that is not installed.",
            'In a clone of Deskhand, run: pip install ".[watsonx]"',
        )
    key = settings.watsonx_key.get_secret_value() if settings.watsonx_key else ""
    return DeskChat(
        label=f"{name} (watsonx)",
        connect=cache(partial(_connect, name, key, settings)),
        service=Service("watsonx", "WATSONX_API_KEY", "WATSONX_URL", key=key),
        settings=settings,
    )


def _connect(name: str, key: str, settings: ModelSettings) -> BaseChatModel:
    import httpx
    from ibm_watsonx_ai import APIClient, Credentials
    from ibm_watsonx_ai.foundation_models import ModelInference
    from langchain_ibm import ChatWatsonx

    class Watsonx(ChatWatsonx):  # type: ignore[misc]
        def _stream(
            self, messages: list[BaseMessage], stop: list[str] | None = None, **kwargs: Any
        ) -> Iterator[ChatGenerationChunk]:
            """Sent as `params`, as langchain-ibm gives `stop` a name that the chat API lacks."""
            params = {"max_completion_tokens": kwargs.pop("max_tokens"), "temperature": 0}
            optional = {"stop": stop, "response_format": kwargs.pop("response_format", None)}
            params |= {name: value for name, value in optional.items() if value}
            yield from super()._stream(messages, params=params, **kwargs)

    # The library logs whole error responses, which may quote the prompt.
    logging.getLogger("ibm_watsonx_ai").setLevel(logging.CRITICAL)
    api = APIClient(
        Credentials(url=settings.watsonx_url, api_key=key),
        # The library's own client stops checking certificates when it meets a bad one.
        httpx_client=httpx.Client(
            timeout=settings.timeout,
            event_hooks=hang_up_on_stop(),
            **httpx_options(settings.watsonx_url or ""),
        ),
    )
    api.default_project_id = settings.watsonx_project
    model = ModelInference(model_id=name, api_client=api, validate=False, max_retries=RETRIES)
    client: BaseChatModel = Watsonx(watsonx_model=model)
    return client
