"""Whole turns on the local model, beside no prefix cache and beside llama.cpp's server.

    python -m evals.model_speed PATH_OF_LLAMA_SERVER

Each turn runs in the product while its requests to the model are recorded. Straight afterwards
they are replayed on both baselines. A baseline's turn is its model time plus the product's other
time, so a busy machine slows all three alike.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any
from uuid import uuid4

import requests
from langchain_core.messages import BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGenerationChunk
from pydantic import Field

from commands.score import demo_desk
from evals.llama_server import llama_server
from evals.model_script import SCRIPT
from services.agent.service import Agent
from services.analysis.service import Analysis
from services.desk import Desk
from services.knowledge.service import Knowledge
from services.models.catalog import Models
from services.models.local.chat import LocalChat
from services.models.local.grammar import one_of
from services.scoring.run import get_ready
from services.settings import cache_folder, load_environment

TARGETS = {"no cache": 0.4, "llama.cpp": 0.8}


@dataclass
class Recorded:
    messages: list[BaseMessage]
    options: dict[str, Any]
    seconds: float
    input_tokens: int
    output_tokens: int


class Recorder(LocalChat):
    calls: list[Recorded] = Field(default_factory=list)
    warmed: list[Sequence[BaseMessage]] = Field(default_factory=list)

    def warm(self, prompts: Sequence[Sequence[BaseMessage]]) -> None:
        self.warmed += prompts
        super().warm(prompts)

    def _stream(
        self, messages: list[BaseMessage], *_: Any, **options: Any
    ) -> Iterator[ChatGenerationChunk]:
        """The model runs to its end first, so that its time holds none of the caller's work."""
        started = time.monotonic()
        chunks = list(super()._stream(messages, **options))
        seconds = time.monotonic() - started
        usage = chunks[-1].message.model_dump()["usage_metadata"]
        tokens = usage["input_tokens"], usage["output_tokens"]
        self.calls.append(Recorded(messages, options, seconds, *tokens))
        yield from chunks


def no_longer(call: Recorded) -> tuple[list[BaseMessage], dict[str, Any]]:
    """A baseline may write no more free text than the product did."""
    is_text = not call.options.keys() & {"choices", "schema", "tools"}
    return call.messages, call.options | ({"max_tokens": call.output_tokens} if is_text else {})


def without_cache(model: LocalChat, messages: list[BaseMessage], options: dict[str, Any]) -> None:
    """A fresh first word keeps any earlier request's prompt from being reused."""
    first, *rest = messages
    unseen = first.model_copy(update={"content": f"{uuid4().hex[:4]} {first.text}"})
    model.invoke([unseen, *rest], **options)


def on_llama(url: str, messages: Sequence[BaseMessage], options: dict[str, Any]) -> None:
    body: dict[str, Any] = {
        "messages": convert_to_openai_messages(list(messages)),
        "max_tokens": options["max_tokens"],
        "stop": options.get("stop") or [],
        "temperature": 0,
        "cache_prompt": True,
    }
    if "choices" in options:
        body["grammar"] = f"root ::= {one_of(options['choices'])}"
    elif "schema" in options:
        body["json_schema"] = options["schema"]
    elif "tools" in options:
        body["tools"] = options["tools"]
    requests.post(f"{url}/v1/chat/completions", json=body, timeout=600).raise_for_status()


def run_turn(desk: Desk, mode: str, text: str) -> None:
    if mode == "ask":
        list(desk.service(Knowledge).ask(text, []))
    elif mode == "action":
        list(desk.service(Agent).act(text))
    else:
        list(desk.service(Analysis).answer(text))


def timed(work: Callable[..., None], *arguments: object) -> float:
    started = time.monotonic()
    work(*arguments)
    return time.monotonic() - started


def measure(desk: Desk, recorder: Recorder, url: str) -> dict[str, list[float]]:
    uncached = Models(desk.env).local_model
    assert uncached
    uncached.warm([])
    for prompt in recorder.warmed:
        on_llama(url, prompt, {"max_tokens": 1})
    times: dict[str, list[float]] = {"product": [], "no cache": [], "llama.cpp": []}
    for mode, text in SCRIPT:
        recorder.calls.clear()
        seconds = timed(run_turn, desk, mode, text)
        other = seconds - sum(call.seconds for call in recorder.calls)
        replays = [no_longer(call) for call in recorder.calls]
        times["product"].append(seconds)
        times["no cache"].append(other + sum(timed(without_cache, uncached, *r) for r in replays))
        times["llama.cpp"].append(other + sum(timed(on_llama, url, *r) for r in replays))
        cells = "  ".join(f"{name} {each[-1]:5.1f} s" for name, each in times.items())
        tokens = [(call.input_tokens, call.output_tokens) for call in recorder.calls]
        print(f"{mode:8}{cells}  outside the model {other:.1f} s  tokens {tokens}", flush=True)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("llama_server", type=Path)
    program = parser.parse_args().llama_server
    with demo_desk(load_environment()) as desk:
        source, cache = desk.models.settings.chat_name.name, cache_folder(desk.env)
        recorder = Recorder(source=source, folder=cache, settings=desk.models.settings)
        desk.models._chat.connect = lambda: recorder
        get_ready(desk)
        with llama_server(program, source, cache, "-c", "16384", "-np", "4") as url:
            times = measure(desk, recorder, url)
    report(f"All turns on {recorder.model_name}", times)
    # Code answers some turns alone, and those are the same on every side.
    pairs = zip(times["product"], times["no cache"], strict=True)
    used = [ours != theirs for ours, theirs in pairs]
    report(
        "Turns that called the model",
        {name: list(compress(each, used)) for name, each in times.items()},
    )


def report(title: str, times: dict[str, list[float]]) -> None:
    product = statistics.median(times["product"])
    print(f"{title} ({len(times['product'])}): median {product:.2f} s")
    for name, target in TARGETS.items():
        median = statistics.median(times[name])
        print(f"  {name}: {median:.2f} s, ratio {product / median:.2f} (target {target})")


if __name__ == "__main__":
    main()
