"""Whole turns on the local model, beside no prefix cache and beside llama.cpp's server.

    python -m evals.model_speed PATH_OF_LLAMA_SERVER

Each turn runs in the product while its requests to the model are recorded. Straight afterwards
they are replayed on both baselines. A baseline's turn is its model time plus the product's other
time, so a busy machine slows all three alike.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any
from uuid import uuid4

import requests
from langchain_core.messages import convert_to_openai_messages

from commands.score import demo_desk
from evals.llama_server import llama_server
from evals.model_script import SCRIPT
from services.agent.service import Agent
from services.analysis.service import Analysis
from services.desk import Desk
from services.knowledge.service import Knowledge
from services.models.catalog import Models
from services.models.exchange import Ending, Provider, Reply, Request, whole
from services.models.line import Line
from services.models.local.grammar import one_of
from services.scoring.run import get_ready
from services.settings import cache_folder, load_environment

TARGETS = {"no cache": 0.4, "llama.cpp": 0.8}


@dataclass
class Recorded:
    request: Request
    seconds: float
    input_tokens: int
    output_tokens: int


class Recorder(Provider):
    constrains_replies = True

    def __init__(self, provider: Provider) -> None:
        self.label = provider.label
        self.calls: list[Recorded] = []
        self.warmed: list[Request] = []
        self._provider = provider

    @property
    def small(self) -> bool:
        return self._provider.small

    @property
    def window(self) -> int:
        return self._provider.window

    def count_tokens(self, text: str) -> int:
        return self._provider.count_tokens(text)

    def warm(self, requests: Sequence[Request]) -> None:
        self.warmed += requests
        self._provider.warm(requests)

    def reply(self, request: Request) -> Reply:
        """The model runs to its end first, so that its time holds none of the caller's work."""
        started = time.monotonic()
        pieces = list(self._provider.reply(request))
        seconds = time.monotonic() - started
        end = next(piece for piece in pieces if isinstance(piece, Ending))
        self.calls.append(Recorded(request, seconds, end.input_tokens, end.output_tokens))
        yield from pieces


def no_longer(call: Recorded) -> Request:
    """A baseline may write no more free text than the product did."""
    request = call.request
    is_text = not (request.options or request.schema or request.tools)
    return replace(request, max_tokens=call.output_tokens) if is_text else request


def without_cache(provider: Provider, request: Request) -> None:
    """A fresh first word keeps any earlier request's prompt from being reused."""
    first, *rest = request.messages
    unseen = first.model_copy(update={"content": f"{uuid4().hex[:4]} {first.text}"})
    whole(provider.reply(replace(request, messages=[unseen, *rest])))


def on_llama(url: str, request: Request) -> None:
    body: dict[str, Any] = {
        "messages": convert_to_openai_messages(list(request.messages)),
        "max_tokens": request.max_tokens or 768,
        "stop": list(request.stop),
        "temperature": 0,
        "cache_prompt": True,
    }
    if request.options:
        body["grammar"] = f"root ::= {one_of(request.options)}"
    elif request.schema:
        body["json_schema"] = request.schema
    elif request.tools:
        body["tools"] = [tool.as_function() for tool in request.tools]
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
    uncached = Models(desk.env).line.provider
    uncached.warm([])
    for request in recorder.warmed:
        on_llama(url, replace(request, max_tokens=1))
    times: dict[str, list[float]] = {"product": [], "no cache": [], "llama.cpp": []}
    for mode, text in SCRIPT:
        recorder.calls.clear()
        seconds = timed(run_turn, desk, mode, text)
        other = seconds - sum(call.seconds for call in recorder.calls)
        replays = [no_longer(call) for call in recorder.calls]
        times["product"].append(seconds)
        times["no cache"].append(other + sum(timed(without_cache, uncached, r) for r in replays))
        times["llama.cpp"].append(other + sum(timed(on_llama, url, r) for r in replays))
        cells = "  ".join(f"{name} {each[-1]:5.1f} s" for name, each in times.items())
        tokens = [(call.input_tokens, call.output_tokens) for call in recorder.calls]
        print(f"{mode:8}{cells}  outside the model {other:.1f} s  tokens {tokens}", flush=True)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("llama_server", type=Path)
    program = parser.parse_args().llama_server
    with demo_desk(load_environment()) as desk:
        recorder = Recorder(desk.models.line.provider)
        desk.models._line = Line(recorder, desk.models.settings)
        get_ready(desk)
        source, cache = desk.models.settings.chat_name.name, cache_folder(desk.env)
        with llama_server(program, source, cache, "-c", "16384", "-np", "4") as url:
            times = measure(desk, recorder, url)
    report(f"All turns on {recorder.label}", times)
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
