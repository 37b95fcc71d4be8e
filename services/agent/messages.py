"""What Deskhand keeps in a run's messages, which are all that a paused run remembers."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from pydantic import BaseModel

from services.agent.tools.base import Result

NOT_SENT = "Not sent: the query was not approved."
_VERDICTS = "deskhand_verdicts"


class CallVerdict(BaseModel):
    """Fixed when the call is written, so that a change of settings cannot unpause it."""

    reason: str = ""
    refusal: str = ""
    needs_approval: bool = False
    removed: list[str] = []
    suggested: list[str] = []
    """The arguments whose values were inferred, and are not in the user's words."""


def set_verdict(message: AIMessage, call: ToolCall, verdict: CallVerdict) -> None:
    message.response_metadata.setdefault(_VERDICTS, {})[call["id"]] = verdict.model_dump()


def verdict_on(messages: Sequence[BaseMessage], call: ToolCall) -> CallVerdict:
    """For a call in the newest message of the model's."""
    newest = next(each for each in reversed(messages) if isinstance(each, AIMessage))
    return CallVerdict.model_validate(
        newest.response_metadata.get(_VERDICTS, {}).get(call["id"], {})
    )


def results_in(messages: Sequence[BaseMessage]) -> list[Result]:
    """In the order of the calls, which is not that of the replies when some were rejected."""
    replies = {each.tool_call_id: each for each in messages if isinstance(each, ToolMessage)}
    return [
        Result.model_validate(reply.artifact)
        if reply.artifact
        else Result(text=NOT_SENT, failed=True)
        for message in messages
        if isinstance(message, AIMessage)
        for call in message.tool_calls
        if (reply := replies.get(call["id"] or ""))
    ]


def tools_called(messages: Sequence[BaseMessage]) -> set[str]:
    return {each.name or "" for each in messages if isinstance(each, ToolMessage)}
