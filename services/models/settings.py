"""Which models to use, and how to reach them."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field, SecretStr

from services.errors import SettingsError
from services.settings import SettingsGroup

LOCAL_MODEL = "openvino:HuggingFaceTB/SmolLM3-3B"
LOCAL_EMBEDDINGS = "openvino:Xenova/all-MiniLM-L6-v2"
LOCAL_SEARCH_EMBEDDINGS = "openvino:ibm-granite/granite-embedding-30m-english"
HOSTED_MODEL = "openai:gpt-5.4-mini"


@dataclass(frozen=True)
class ModelName:
    provider: str
    name: str

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}"

    @classmethod
    def parse(cls, text: str) -> "ModelName":
        provider, _, name = text.partition(":")
        return cls(provider.strip().lower(), name.strip())


class ModelSettings(SettingsGroup):
    model: str | None = Field(
        None,
        alias="DESKHAND_MODEL",
        description="The chat model: `openai:NAME`, `azure:DEPLOYMENT`, `watsonx:NAME` or "
        "`openvino:REPO_OR_FOLDER`. Unset: OpenAI if its key is set, else the local model.",
    )
    small: bool | None = Field(
        None,
        alias="DESKHAND_MODEL_SMALL",
        description="`true` for a weak model, so that Deskhand does more of the work. Unset: only"
        " a local model counts as weak, unless its name says 7B or more.",
    )
    window: int | None = Field(
        None,
        alias="DESKHAND_MODEL_WINDOW",
        ge=512,
        description="How many tokens the model takes, reply included. Longer prompts are "
        "shortened. Unset: the model's own window if known, else 32,768, and at most "
        "8,192 for a local model.",
    )
    timeout: float = Field(
        120,
        alias="DESKHAND_MODEL_TIMEOUT",
        gt=0,
        description="Seconds to wait for a model service that has gone silent.",
    )
    deadline: float | None = Field(
        None,
        alias="DESKHAND_MODEL_DEADLINE",
        gt=0,
        description="Seconds that one whole reply may take, keep-alives or not. Unset: five "
        "times `DESKHAND_MODEL_TIMEOUT`.",
    )
    reasoning_tokens: int = Field(
        8192,
        alias="DESKHAND_MODEL_REASONING_TOKENS",
        ge=0,
        description="Tokens that a hosted reasoning model may spend on thinking, on top of each "
        "reply's limit.",
    )
    tool_calls: Literal["native", "react"] = Field(
        "native",
        alias="DESKHAND_TOOL_CALLS",
        description="`react` for a model that has no tool calling at all.",
    )
    embeddings: str | None = Field(
        None,
        alias="DESKHAND_EMBEDDINGS",
        description="The embedding model: `openai:NAME`, `azure:DEPLOYMENT` or "
        "`openvino:REPO_OR_FOLDER`. A change rebuilds the search indexes. Unset: two small local "
        "models, one of them for Ask's search.",
    )
    reranker: str = Field(
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        alias="DESKHAND_RERANKER",
        description="The repository or folder of the BERT cross-encoder that orders search "
        "results. It always runs locally.",
    )
    device: str = Field(
        "CPU",
        alias="DESKHAND_DEVICE",
        description="Where a local chat model runs: `CPU`, `GPU`, `GPU.1` and so on, or `NPU`.",
    )
    openai_key: SecretStr | None = Field(
        None, alias="OPENAI_API_KEY", description="The key for OpenAI or a compatible server."
    )
    openai_url: str | None = Field(
        None,
        alias="OPENAI_BASE_URL",
        description="A Chat Completions server to use in place of OpenAI, such as "
        "`http://localhost:11434/v1`.",
    )
    azure_url: str | None = Field(
        None,
        alias="AZURE_OPENAI_ENDPOINT",
        description="The Azure OpenAI resource, such as `https://NAME.openai.azure.com`.",
    )
    azure_key: SecretStr | None = Field(
        None, alias="AZURE_OPENAI_API_KEY", description="The key of that resource."
    )
    azure_auth: Literal["key", "entra"] = Field(
        "key",
        alias="DESKHAND_AZURE_AUTH",
        description="`entra` signs in with Microsoft Entra ID in place of the key. It uses the "
        "app registration below, or else a managed identity or `az login`.",
    )
    azure_tenant: str | None = Field(
        None, alias="AZURE_TENANT_ID", description="The Entra tenant of the app registration."
    )
    azure_client: str | None = Field(
        None,
        alias="AZURE_CLIENT_ID",
        description="The client ID of that app, or of a user-assigned managed identity.",
    )
    azure_client_secret: SecretStr | None = Field(
        None, alias="AZURE_CLIENT_SECRET", description="That app's client secret."
    )
    watsonx_url: str | None = Field(
        None,
        alias="WATSONX_URL",
        description="The watsonx.ai region, such as `https://us-south.ml.cloud.ibm.com`.",
    )
    watsonx_key: SecretStr | None = Field(
        None, alias="WATSONX_API_KEY", description="An IBM Cloud API key."
    )
    watsonx_project: str | None = Field(
        None, alias="WATSONX_PROJECT_ID", description="The watsonx.ai project to run in."
    )

    @property
    def deadline_seconds(self) -> float:
        return self.deadline or 5 * self.timeout

    @property
    def chat_name(self) -> ModelName:
        if self.openai_url and not (self.model or self.openai_key):
            raise SettingsError(
                "OPENAI_BASE_URL is set, but DESKHAND_MODEL is missing.",
                "Set DESKHAND_MODEL to openai:NAME, with the name that the server gives the model.",
            )
        return ModelName.parse(self.model or (HOSTED_MODEL if self.openai_key else LOCAL_MODEL))

    @property
    def embeddings_name(self) -> ModelName:
        return ModelName.parse(self.embeddings or LOCAL_EMBEDDINGS)

    @property
    def search_embeddings_name(self) -> ModelName:
        return ModelName.parse(self.embeddings or LOCAL_SEARCH_EMBEDDINGS)

    def require(self, service: str, *fields: str) -> None:
        """Refuse a half-filled set-up, naming the settings that are missing."""
        known = type(self).model_fields
        if missing := [str(known[field].alias) for field in fields if not getattr(self, field)]:
            raise SettingsError(
                f"{service} needs {' and '.join(missing)}.", "Add what is missing to .env."
            )
