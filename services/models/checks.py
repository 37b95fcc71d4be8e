"""Try each model once, for `deskhand doctor` and the Settings page."""

import time
from collections.abc import Callable

from services.checks import Check
from services.errors import DeskhandError
from services.models.catalog import Models

PROBE_TOOL = {
    "name": "weather",
    "description": "Get today's weather in a place.",
    "parameters": {
        "type": "object",
        "properties": {"place": {"type": "string"}},
        "required": ["place"],
    },
}


def check_models(models: Models) -> list[Check]:
    """This sends no ticket text, and does not start the download of a chat model."""
    probes: dict[str, Callable[[str, Models], Check]] = {
        "Chat model": _check_chat,
        "Embeddings": _check_embeddings,
        "Reranker": _check_reranker,
    }
    checks = []
    for name, probe in probes.items():
        try:
            checks.append(probe(name, models))
        except DeskhandError as error:
            checks.append(Check(name, "failed", error.cause, error.next_step))
    return checks


def _check_chat(name: str, models: Models) -> Check:
    if model := models.local_model:
        if pending := model.pending_setup():
            return Check(name, "warning", pending, "Start Deskhand, which does that by itself.")
        model.warm([])
    started = time.monotonic()
    chat = models.chat(max_tokens=100).bind_tools([PROBE_TOOL], tool_choice="any")
    reply = chat.invoke("What is the weather in Oslo?")
    seconds = time.monotonic() - started
    if reply.tool_calls:
        return Check(name, "ok", f"{models.label} called a tool in {seconds:.1f} s.")
    return Check(
        name,
        "warning",
        f"{models.label} answered, but did not call the tool that it was told to.",
        "If it has no tool calling, set DESKHAND_TOOL_CALLS=react.",
    )


def _check_embeddings(name: str, models: Models) -> Check:
    size = len(models.embeddings().embed_query("A printer is offline."))
    return Check(name, "ok", f"{models.settings.embeddings_name.name} gives {size} dimensions.")


def _check_reranker(name: str, models: Models) -> Check:
    models.rerank("printer", ["A printer is offline."])
    return Check(name, "ok", f"{models.settings.reranker} runs locally.")
