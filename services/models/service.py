"""A model service, and its client library's errors as a cause and a next step."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from services.errors import DeskhandError, Stopped
from services.models.errors import ModelError, PromptTooLong, RequestRefused, SchemaRefused
from services.network import TRUST_THE_AUTHORITY, is_untrusted

RETRIES = 2
MAX_REASON_LENGTH = 400
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|prompt is too long|maximum sequence length"
    r"|exceeds? the (total tokens|configured) limit|max(imum)?[_ ]model[_ ]len",
    re.IGNORECASE,
)
# An echoed header, a JSON web token, a key that is only partly masked, a password in an address.
_SECRET = re.compile(
    r"(?<=Bearer )\S+|(?<=Basic )[\w+/]{12,}=*|\beyJ[\w.-]+|(?<!\S)\S*\*{4}\S*|(?<=://)[^\s/@]+(?=@)"
)


@dataclass(frozen=True)
class Service:
    """The names by which a failure is told to the user."""

    name: str
    key_setting: str
    url_setting: str
    model_setting: str = "DESKHAND_MODEL"
    key: str = field(default="", repr=False)
    key_name: str = "key"

    def explain(self, error: Exception) -> ModelError:
        status = _status_of(error)
        # Each client library, and the HTTP library under it, has classes of its own for these.
        kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
        reason = self.reason_for(error)
        said = f"It said: {reason}"
        everything = f"{getattr(error, 'code', '')} {error}"
        if status in {401, 403} or "Credentials" in kinds:
            return ModelError(
                f"{self.name} refused the {self.key_name}. {said}",
                f"Check {self.key_setting}, and that it may use this model.",
            )
        if status == 429 and "insufficient_quota" in everything:
            return ModelError(f"The {self.name} account has no credit left.", "Check its billing.")
        if status == 429:
            return ModelError(
                f"{self.name} is getting too many requests. {said}",
                "Wait a minute, then try again.",
            )
        if status == 413 or "ContextOverflow" in kinds or _TOO_LONG.search(everything):
            return PromptTooLong(f"{self.name} said: {reason}")
        if status == 404:
            return ModelError(
                f"{self.name} does not know this model. {said}",
                f"Check {self.model_setting} and {self.url_setting}.",
            )
        if "Timeout" in kinds or status in {408, 504}:
            return ModelError(
                f"{self.name} did not answer in time.",
                "Try again, or raise DESKHAND_MODEL_TIMEOUT.",
            )
        if is_untrusted(error):
            return ModelError(
                f"{self.name} has a certificate that is not trusted.", TRUST_THE_AUTHORITY
            )
        if "Connect" in kinds:
            return ModelError(
                f"{self.name} could not be reached.",
                f"Check the network, the proxy and {self.url_setting}.",
            )
        if re.search("ProtocolError|ReadError|IncompleteStream", kinds):
            return ModelError(f"{self.name} broke off its reply.", "Try again.")
        refused = f"{self.name} refused the request: {reason}"
        if status and re.search(
            r"response[_ ]format|json[_ ]schema|text\.format", everything, re.I
        ):
            return SchemaRefused(refused)
        if status and re.search(r"\btools?\b|tool[_ ]choice", reason):
            return RequestRefused(
                refused, "If the model has no tool calling, set DESKHAND_TOOL_CALLS=react."
            )
        if status and status < 500:
            return RequestRefused(
                refused, f"If it happens again, check {self.model_setting} and {self.url_setting}."
            )
        return ModelError(f"{self.name} failed: {reason}", "Try again in a moment.")

    def reason_for(self, error: Exception) -> str:
        """The server's own words, with no secret in them."""
        body = getattr(error, "body", None)
        if body is None and "{" in str(error):
            # IBM's client has the body only inside its message.
            with suppress(ValueError):
                body, _ = json.JSONDecoder().raw_decode(str(error), str(error).index("{"))
        reason = _message_in(body) or str(error)
        if self.key:
            reason = re.sub(rf"(?<!\w){re.escape(self.key)}(?!\w)", "[hidden]", reason)
        reason = _SECRET.sub("[hidden]", " ".join(reason.split()))[:MAX_REASON_LENGTH]
        return reason if reason.endswith((".", "!", "?")) else f"{reason}."


@contextmanager
def explained_by(service: Service | None) -> Iterator[None]:
    """The local model has no service, and raises errors that are already explained."""
    try:
        yield
    except (DeskhandError, Stopped):
        raise
    except Exception as error:
        if service is None:
            raise
        raise service.explain(error) from error


def _message_in(body: Any) -> str:
    """Servers wrap their message in lists and in objects, each in its own way."""
    if isinstance(body, dict):
        keys = ("message", "errorMessage", "error", "errors", "detail", "msg")
        return next(filter(None, (_message_in(body.get(key)) for key in keys)), "")
    if isinstance(body, list):
        return " ".join(filter(None, map(_message_in, body)))
    return body if isinstance(body, str) else ""


def _status_of(error: Exception) -> int | None:
    """IBM's client may give the status only in brackets at the end of its message."""
    status: int | None = getattr(getattr(error, "response", None), "status_code", None)
    written = re.search(r"\(([45]\d\d)\)$", str(error))
    return int(written[1]) if written and (status or 0) < 400 else status
