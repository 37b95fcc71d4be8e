import re

import pytest

from services.models.checks import check_models
from services.models.models import Models
from tests.support.scripted_model import Call, Refusal, prompt_of

CALL = Call("weather", place="Oslo")


@pytest.fixture
def check(model, tmp_path):
    def run(**more):
        env = model.env | {"DESKHAND_RERANKER": str(tmp_path / "absent")} | more
        return {check.name: check for check in check_models(Models(env))}

    return run


@pytest.mark.parametrize(
    ("replies", "status", "fix"),
    [
        ([CALL, "It rains."], "ok", ""),
        (["It rains."], "warning", "DESKHAND_TOOL_CALLS=react"),
        ([Refusal(400, "gemma does not support tools")], "failed", "DESKHAND_TOOL_CALLS=react"),
        ([CALL, Refusal(400, "Unknown role: tool")], "failed", "DESKHAND_TOOL_CALLS=react"),
        ([Refusal(401, "No.")], "failed", "OPENAI_API_KEY"),
        ([Refusal(400, "No.")], "failed", "check DESKHAND_MODEL and OPENAI_"),
    ],
)
def test_the_check_tries_a_tool_call_and_its_result(model, check, replies, status, fix):
    model.script(*replies)

    found = check()

    statuses = [found[name].status for name in ("Chat model", "Embeddings", "Reranker")]
    assert statuses == [status, "ok", "failed"]
    assert fix in found["Chat model"].fix
    assert "does not exist" in found["Reranker"].detail
    assert "tool_choice" not in model.requests[0]


def serve(model, window, habit):
    """A server with a word for a token, which refuses a long prompt or keeps only its end."""

    def read(request):
        return prompt_of(request).split()[-window:]

    def reply(request):
        if "tools" in request:
            return CALL
        if habit == "refuses" and len(prompt_of(request).split()) > window:
            return Refusal(400, f"The context size is {window}.")
        return "".join(re.findall(r"\d+", " ".join(read(request)))) or "Which code?"

    def usage(request):
        count = len(read(request))
        counts = {"prompt_tokens": count, "completion_tokens": 1, "total_tokens": count + 1}
        return None if habit == "cuts and counts nothing" else counts

    model.reply, model.usage = reply, usage


@pytest.mark.parametrize(
    ("window", "habit", "setting", "status", "said"),
    [
        (40_000, "cuts", None, "ok", "whole"),
        (40_000, "cuts and counts nothing", None, "ok", "whole"),
        (4096, "cuts", None, "failed", "read 4,096 tokens .* OLLAMA_CONTEXT_LENGTH"),
        (4096, "cuts and counts nothing", None, "warning", "may cut prompts"),
        (4096, "refuses", None, "failed", "The context size is 4096"),
        (4096, "cuts", "4096", "failed", "too small"),
        (8192, "cuts", None, "failed", "silently.* Set DESKHAND_MODEL_WINDOW"),
        (8192, "refuses", None, "warning", "Set DESKHAND_MODEL_WINDOW"),
        (8192, "cuts", "8192", "ok", "whole"),
    ],
)
def test_the_check_finds_a_window_that_is_too_small(
    model, check, window, habit, setting, status, said
):
    serve(model, window, habit)
    found = check(**{"DESKHAND_MODEL_WINDOW": setting} if setting else {})["Model window"]
    assert found.status == status
    assert re.search(said, f"{found.detail} {found.fix}")
