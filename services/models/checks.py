"""Try each model once, for `deskhand doctor` and the Settings page."""

import secrets
import time
from collections.abc import Callable
from itertools import cycle, islice

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from services.checks import Check
from services.errors import DeskhandError
from services.models.errors import PromptTooLong
from services.models.models import Models

WINDOW = "Model window"
PROBE_TOOL = {
    "name": "weather",
    "description": "Get today's weather in a place.",
    "parameters": {
        "type": "object",
        "properties": {"place": {"type": "string"}},
        "required": ["place"],
    },
}
# A large model is sent every tool, and then has to read a ticket or a few articles.
MAX_PROBED_WINDOW = 16_384
PROBE_MARGIN = 512
# Each is one token to any tokenizer, and three bytes, which is one token to `estimate_tokens`.
FILLER = ("we", "go", "up", "to", "it", "or", "he", "is", "in", "at", "my")
WINDOW_PROBE = "Read this. The code is {code}.\n{filler}\nReply with only the code."


def check_models(models: Models) -> list[Check]:
    """This sends no ticket text, and does not start the download of a chat model."""
    checks = [_tried("Chat model", _check_chat, models)]
    if checks[0].status == "ok" or (checks[0].status == "warning" and not models.local):
        checks.append(_tried(WINDOW, _check_window, models))
    checks.append(_tried("Embeddings", _check_embeddings, models))
    return [*checks, _tried("Reranker", _check_reranker, models)]


def _tried(name: str, probe: Callable[[str, Models], Check], models: Models) -> Check:
    try:
        return probe(name, models)
    except DeskhandError as error:
        return Check(name, "failed", error.cause, error.next_step)


def _check_chat(name: str, models: Models) -> Check:
    """A whole round, as some servers take a call and then refuse its result."""
    if model := models.local_model:
        if pending := model.pending_setup():
            return Check(name, "warning", pending, "Start Deskhand, which does that by itself.")
        model.warm([])
    # The agent leaves the choice to the model, which some servers allow only if started for it.
    unaided = models.profile.calls_tools
    chat = models.chat(200).bind_tools([PROBE_TOOL], tool_choice=None if unaided else "any")
    question = HumanMessage("Use the tool to get the weather in Oslo.")
    started = time.monotonic()
    reply = chat.invoke([question], quiet_cut_off=True)
    seconds = time.monotonic() - started
    if not reply.tool_calls:
        return Check(
            name,
            "warning",
            f"{models.label} answered, but did not call the tool that it was told to.",
            "If it has no tool calling, set DESKHAND_TOOL_CALLS=react.",
        )
    if unaided:
        results = [ToolMessage("Rain.", tool_call_id=call["id"]) for call in reply.tool_calls]
        chat.invoke([question, reply, *results], quiet_cut_off=True)
    return Check(name, "ok", f"{models.label} called a tool in {seconds:.1f} s.")


def _check_window(name: str, models: Models) -> Check:
    chat, needed = models.chat(), models.profile.min_window
    enlarge = (
        f"Give the model a window of {needed:,} tokens or more (for Ollama, with "
        "OLLAMA_CONTEXT_LENGTH), and set DESKHAND_MODEL_WINDOW to the same."
    )
    if chat.window < needed:
        return Check(name, "failed", f"A window of {chat.window:,} tokens is too small.", enlarge)
    # These never cut a prompt silently, and what they take is known or ample.
    if models.local or getattr(chat.model, "use_responses_api", False):
        return Check(name, "ok", f"Prompts are fitted to {chat.window:,} tokens.")
    for window in sorted({needed, min(chat.window, MAX_PROBED_WINDOW)}):
        fix = enlarge if window == needed else "Set DESKHAND_MODEL_WINDOW to the server's window."
        words, code = window - PROBE_MARGIN, str(100_000 + secrets.randbelow(900_000))
        sent = f"a prompt of about {words:,} tokens"
        try:
            reply = _ask_for_code(models, code, words)
        except PromptTooLong as refusal:
            detail = f"The server refused {sent}. {refusal.reason}"
            return Check(name, "failed" if window == needed else "warning", detail, fix)
        # A count that is smaller than any window is a placeholder, and then only the code tells.
        read = reply.usage_metadata["input_tokens"] if reply.usage_metadata else 0
        if read >= words or (read < PROBE_MARGIN and code in reply.text):
            continue
        if read >= PROBE_MARGIN:
            detail = f"The server cuts prompts silently: it read {read:,} tokens of {sent}."
            return Check(name, "failed", detail, fix)
        detail = f"The model did not recall the start of {sent}, so the server may cut prompts."
        return Check(name, "warning", detail, fix)
    return Check(name, "ok", f"The server read {sent} whole.")


def _ask_for_code(models: Models, code: str, words: int) -> AIMessage:
    """The code is new each time, so that no cache shortens the count of tokens read."""
    filler = " ".join(islice(cycle(FILLER), words))
    prompt = WINDOW_PROBE.format(code=code, filler=filler)
    return models.chat(32).invoke(prompt, quiet_cut_off=True, shorten=False)


def _check_embeddings(name: str, models: Models) -> Check:
    size = len(models.embeddings().embed_query("A printer is offline."))
    said = f"{models.settings.embeddings_name.name} gives {size} dimensions."
    if models.search_embeddings_id != models.embeddings_id:
        models.search_embeddings().embed_query("A printer is offline.")
        said += f" Ask searches with {models.settings.search_embeddings_name.name}."
    return Check(name, "ok", said)


def _check_reranker(name: str, models: Models) -> Check:
    models.rerank("printer", ["A printer is offline."])
    return Check(name, "ok", f"{models.settings.reranker} runs locally.")
