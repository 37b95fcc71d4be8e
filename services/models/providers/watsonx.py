"""IBM watsonx.ai, through langchain-ibm. It is an extra, as it holds pandas back."""

import logging
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from langchain_core.language_models import BaseChatModel

from services.errors import SettingsError
from services.models.exchange import Request
from services.models.providers.hosted import RETRIES, HostedProvider, Service
from services.models.settings import ModelSettings

DEFAULT_MAX_TOKENS = 1024


class WatsonxProvider(HostedProvider):
    def __init__(self, name: str, settings: ModelSettings) -> None:
        settings.require("watsonx", "watsonx_url", "watsonx_key", "watsonx_project")
        if not find_spec("langchain_ibm"):
            raise SettingsError(
                "watsonx needs a package that is not installed.",
                'Run: pip install "deskhand[watsonx]"',
            )
        key = settings.watsonx_key.get_secret_value() if settings.watsonx_key else ""
        self.service = Service("watsonx", "WATSONX_API_KEY", "WATSONX_URL", key=key)
        self.label = f"{name} (watsonx)"
        self._name = name
        self._settings = settings

    @cached_property
    def client(self) -> BaseChatModel:
        import httpx
        from ibm_watsonx_ai import APIClient, Credentials
        from ibm_watsonx_ai.foundation_models import ModelInference
        from langchain_ibm import ChatWatsonx

        # The library logs whole error responses, which may quote the prompt.
        logging.getLogger("ibm_watsonx_ai").setLevel(logging.CRITICAL)
        api = APIClient(
            Credentials(url=self._settings.watsonx_url, api_key=self.service.key),
            # The library's own client stops checking certificates when it meets a bad one.
            httpx_client=httpx.Client(timeout=self._settings.timeout),
        )
        api.default_project_id = self._settings.watsonx_project
        model = ModelInference(
            model_id=self._name, api_client=api, validate=False, max_retries=RETRIES
        )
        client: BaseChatModel = ChatWatsonx(watsonx_model=model)
        return client

    def options(self, request: Request) -> dict[str, Any]:
        """Sent as `params`, because langchain-ibm gives `stop` a name that the chat API lacks."""
        options = super().options(request)
        limit = options.pop("max_tokens", DEFAULT_MAX_TOKENS)
        return {"params": options | {"max_completion_tokens": limit, "temperature": 0}}
