"""What all model services have in common: a LangChain client, and the ways that it fails."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.ai import add_ai_message_chunks

from services.errors import DeskhandError
from services.models.errors import ModelError, PromptTooLong, ShapeRefused
from services.models.exchange import Call, Ending, Provider, Reply, Request
from services.models.relay import Outlet, relay
from services.models.stops import until_stop
from services.models.structured import choice_schema
from services.models.tools.written import decoded

RETRIES = 2
LONGEST_DETAIL = 300
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|prompt is too long|maximum sequence length"
    r"|exceeds? the (total tokens|configured) limit|max(imum)?[_ ]model[_ ]len",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Service:
    """A model service, as its failures describe it to the user."""

    name: str
    key_setting: str
    url_setting: str
    model_setting: str = "DESKHAND_MODEL"
    key: str = field(default="", repr=False)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn a client library's errors into messages with a next step."""
        try:
            yield
        except DeskhandError:
            raise
        except Exception as error:
            raise self._explain(error) from error

    def _explain(self, error: Exception) -> ModelError:
        status = _status_of(error)
        # Each client library, and the HTTP library under it, has classes of its own for these.
        kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
        detail = self._detail(error)
        if status in {401, 403} or "Credentials" in kinds:
            return ModelError(
                f"{self.name} refused the key.",
                f"Check {self.key_setting}, and that it may use this model.",
            )
        said = f"{getattr(error, 'code', '')} {error}"
        if status == 429 and "insufficient_quota" in said:
            return ModelError(f"The {self.name} account has no credit left.", "Check its billing.")
        if status == 429:
            return ModelError(
                f"{self.name} is getting too many requests.", "Wait a minute, then try again."
            )
        if status == 413 or "ContextOverflow" in kinds or _TOO_LONG.search(said):
            return PromptTooLong()
        if status == 404:
            return ModelError(
                f"{self.name} does not know this model.",
                f"Check {self.model_setting} and {self.url_setting}.",
            )
        if "Timeout" in kinds or status in {408, 504}:
            return ModelError(
                f"{self.name} did not answer in time.",
                "Try again, or raise DESKHAND_MODEL_TIMEOUT.",
            )
        if "Connect" in kinds:
            return ModelError(
                f"{self.name} could not be reached.", f"Check the network and {self.url_setting}."
            )
        if re.search("ProtocolError|ReadError|IncompleteStream", kinds):
            return self.broke_off()
        if status and re.search(r"response[_ ]format|json[_ ]schema", said, re.IGNORECASE):
            return ShapeRefused(f"{self.name} refused the request: {detail}")
        if status and re.search(r"\btools?\b|tool[_ ]choice", detail):
            return ModelError(
                f"{self.name} refused the request: {detail}",
                "If the model has no tool calling, set DESKHAND_TOOL_CALLS=react.",
            )
        return ModelError(f"{self.name} failed: {detail}", "Try again in a moment.")

    def broke_off(self) -> ModelError:
        return ModelError(f"{self.name} broke off its reply.", "Try again.")

    def _detail(self, error: Exception) -> str:
        body = getattr(error, "body", None)
        detail = str(body.get("message", error) if isinstance(body, dict) else error)
        if self.key:
            detail = detail.replace(self.key, "[key]")
        return " ".join(detail.split())[:LONGEST_DETAIL]


class HostedProvider(Provider):
    service: Service

    @property
    @abstractmethod
    def client(self) -> BaseChatModel: ...

    def reply(self, request: Request) -> Reply:
        return until_stop(relay(partial(self._read, request), daemon=True), request.stop)

    def _read(self, request: Request, outlet: Outlet[str | Ending]) -> None:
        messages = list(request.messages)
        # Services differ on continuing a begun reply, so the model is left to start afresh.
        if isinstance(messages[-1], AIMessage):
            messages.pop()
        chunks = []
        with self.service.explained():
            model = self.client.bind_tools(**tools) if (tools := _tools(request)) else self.client
            try:
                for chunk in model.stream(messages, **self.options(request)):
                    if outlet.abandoned.is_set():
                        return
                    if isinstance(chunk, AIMessageChunk):
                        chunks.append(chunk)
                    if chunk.text:
                        outlet.send(str(chunk.text))
            except Exception as error:
                # OpenAI's client raises, when a reply with a schema runs into the length limit.
                if type(error).__name__ != "LengthFinishReasonError":
                    raise
                outlet.send(Ending(cut_off=True))
            else:
                outlet.send(self._ending(chunks))

    def options(self, request: Request) -> dict[str, Any]:
        options: dict[str, Any] = {"max_tokens": request.max_tokens} if request.max_tokens else {}
        if request.stop:
            options["stop"] = list(request.stop)
        if schema := choice_schema(request.options) if request.options else request.schema:
            name = re.sub(r"[^a-zA-Z0-9_-]", "_", schema.get("title", "reply"))[:64]
            options["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": name, "schema": schema, "strict": bool(request.options)},
            }
        return options

    def _ending(self, chunks: list[AIMessageChunk]) -> Ending:
        reasons = {
            chunk.response_metadata.get(key)
            for chunk in chunks
            for key in ("finish_reason", "normalized_finish_reason", "status")
        } - {None, ""}
        if not reasons or reasons & {"error", "cancelled", "failed"}:
            raise self.service.broke_off()
        if reasons & {"content_filter", "refusal"}:
            raise ModelError(
                f"{self.service.name} declined to answer this.", "Put the request another way."
            )
        # Services report running totals, some of them in every chunk.
        usage = [chunk.usage_metadata for chunk in chunks if chunk.usage_metadata]
        # The raw text is read, because LangChain completes JSON that was cut short.
        calls = [
            Call(call["name"] or "", decoded(call["args"] or {}))
            for call in add_ai_message_chunks(*chunks).tool_call_chunks
        ]
        return Ending(
            calls=calls,
            cut_off=bool(reasons & {"length", "time_limit", "incomplete"}),
            input_tokens=max((each["input_tokens"] for each in usage), default=0),
            output_tokens=max((each["output_tokens"] for each in usage), default=0),
        )


def _status_of(error: Exception) -> int | None:
    """IBM's client gives the status only in brackets at the end of its message."""
    if written := re.search(r"\(([45]\d\d)\)$", str(error)):
        return int(written[1])
    return getattr(getattr(error, "response", None), "status_code", None)


def _tools(request: Request) -> dict[str, Any]:
    if not request.tools:
        return {}
    choice = request.tools[0].name if len(request.tools) == 1 else "required"
    return {
        "tools": [tool.as_function() for tool in request.tools],
        "tool_choice": choice if request.must_call else None,
    }
