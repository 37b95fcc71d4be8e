"""The runtime on the smallest real model, with and without its prefix cache."""

import os

import pytest

from services.models.local.engine import Engine
from services.models.local.grammar import one_of
from services.models.local.install import installed
from services.models.local.runtime import genai
from services.settings import cache_folder

pytestmark = pytest.mark.real_model
ARM_REFUSAL = (
    "Continuous batching backend requires PagedAttention operation support, which is available on "
    "x86_64 or ARM64 platforms only"
)


@pytest.fixture(scope="module", params=["paged attention", "ARM without SVE"])
def engine(request):
    pipeline = genai.LLMPipeline

    def on_arm(*arguments, **options):
        if "scheduler_config" in options:
            raise RuntimeError(ARM_REFUSAL)
        return pipeline(*arguments, **options)

    folder = installed("HuggingFaceTB/SmolLM2-135M-Instruct", cache_folder(os.environ))
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "ARM without SVE":
            patch.setattr(genai, "LLMPipeline", on_arm)
        return Engine(folder, "CPU", 1024)


def asking(engine, question, begun=""):
    turns = [{"role": "user", "content": question}]
    return engine.encode(engine.tokenizer.apply_chat_template(turns, None) + begun)


def capital(engine, country, **options):
    ids = asking(engine, f"What is the capital of {country}?", f"The capital of {country} is")
    return engine.complete(ids, **{"max_tokens": 1} | options)


def test_no_call_is_coloured_by_the_one_before_however_that_ended(engine):
    assert capital(engine, "France").text == " Paris"
    assert capital(engine, "France").text == " Paris"
    stopped = capital(engine, "Italy", max_tokens=9, enough=lambda text: "Rome" in text)
    assert (stopped.text, stopped.cut_off) == (" Rome", False)
    ended = capital(engine, "Spain", max_tokens=9, grammar='root ::= " Madrid."')
    assert (ended.text, ended.cut_off) == (" Madrid.", False)
    limited = capital(engine, "Japan")
    assert (limited.text, limited.cut_off) == (" Tokyo", True)


@pytest.mark.parametrize("text", ["Größe: 5 € 👍", "日本語", 'Sécurité , "[é1]" \\u00e9a\x01b'])
def test_a_grammar_gives_any_characters_exactly(engine, text):
    grammar = f'root ::= ["] {one_of([text])}'
    assert capital(engine, "Peru", max_tokens=60, grammar=grammar).text == f'"{text}'


def test_a_likely_reply_scores_higher(engine):
    paris, other = (
        capital(engine, "France", grammar=f'root ::= " {city}"', scored=True).log_probability
        for city in ("Paris", "London")
    )
    assert other < paris < 0
