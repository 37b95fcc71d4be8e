"""The path for compatible servers, against a real one. It runs if llama-server is on PATH."""

import os
import shutil
from pathlib import Path

import pytest
from langchain_core.messages import HumanMessage
from pydantic import BaseModel

from services.events import Notice, Usage
from services.models.errors import ModelError
from services.models.models import Models
from services.settings import cache_folder

PROGRAM = shutil.which("llama-server")
SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
pytestmark = [
    pytest.mark.real_model,
    pytest.mark.skipif(not PROGRAM, reason="llama.cpp's server is not installed."),
]


class Verdict(BaseModel):
    urgent: bool


@pytest.fixture(scope="module")
def settings():
    from evals.llama_server import llama_server
    from services.models.local.install import installed

    cache = cache_folder(os.environ)
    installed(SOURCE, cache)
    options = ("-c", "512", "-t", "1", "--api-key", "k")
    with llama_server(Path(PROGRAM), SOURCE, cache, *options) as url:
        server = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "k"}
        yield server | {"DESKHAND_MODEL": "openai:smol"}


def test_text_streams_with_its_token_counts(settings, watched):
    pieces = [c.text for c in Models(settings).chat(20).stream("What is the capital of France?")]
    assert "Paris" in "".join(pieces) and len(pieces) > 3
    assert watched.find(Usage)[0].output_tokens > 3


def test_objects_and_choices_are_constrained(settings):
    models = Models(settings)
    assert isinstance(models.chat(60).with_structured_output(Verdict).invoke("Fire!"), Verdict)
    assert models.choose([HumanMessage("Pick one.")], ["red", "blue"]) in {"red", "blue"}


def test_a_prompt_past_the_servers_window_is_shortened(settings, watched):
    Models(settings).chat(1).invoke("log line " * 400)
    assert "too long" in watched.find(Notice)[0].text


def test_a_wrong_key_is_named(settings):
    with pytest.raises(ModelError, match="OPENAI_API_KEY"):
        Models(settings | {"OPENAI_API_KEY": "wrong"}).chat().invoke("Hi")
