"""IBM watsonx.ai, through langchain-ibm. It is an extra, as it holds pandas back."""

from functools import cached_property
from importlib.util import find_spec

from langchain_core.language_models import BaseChatModel

from services.errors import SettingsError
from services.models.providers.hosted import HostedProvider, Service
from services.models.settings import ModelSettings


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
        from langchain_ibm import ChatWatsonx

        client: BaseChatModel = ChatWatsonx(
            model_id=self._name,
            url=self._settings.watsonx_url,
            api_key=self._settings.watsonx_key,
            project_id=self._settings.watsonx_project,
        )
        return client
