"""Whole turns on the local model, beside llama.cpp's server with the same weights and prompts.

    python -m evals.model_speed PATH_OF_LLAMA_SERVER

Each turn runs in the product while its work on the model is recorded. That work is then replayed
on the server, whose cache is on and has read the same fixed prompts. The server's turn is its
model time plus the product's other time. It gets the product's token ids, writes as many tokens,
and is spared the grammars. There are two replays, each on a fresh server:

- whole replies: one request for each reply, as a client of the server would make it
- same calls: where code writes part of a reply, the server too only reads that part

Use a server that was compiled for this processor. A generic build, such as conda-forge's, reads
several times more slowly, and would flatter the product.
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import requests

from commands.score import demo_desk
from evals.llama_server import llama_server
from evals.model_script import FIRST_SEARCH, SCRIPT
from services.agent.service import Agent
from services.analysis.service import Analysis
from services.desk import Desk
from services.knowledge.service import Knowledge
from services.models.local.draft import Draft
from services.models.local.engine import Completion, Engine
from services.scoring.run import get_ready
from services.settings import cache_folder, load_environment

TARGET = 0.35
REPLAYS = ("whole replies", "same calls")
# A slot for each fixed prompt, so that none pushes another out of the cache.
SLOTS, TOKENS_PER_SLOT = 8, 4096


@dataclass(frozen=True)
class Call:
    prompt: list[int]
    written: int


@dataclass
class Recording:
    seconds: float = 0
    model_seconds: float = 0
    calls: list[Call] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)

    def replay(self, kind: str) -> list[Call]:
        if kind == "whole replies":
            return [_whole_reply(draft) for draft in self.drafts]
        # The product reads a long prompt in slices, which the server has no need of.
        prompts = [_whole_reply(draft).prompt for draft in self.drafts]
        return [call for call in self.calls if not _starts_any(call.prompt, prompts)]


def _whole_reply(draft: Draft) -> Call:
    encode = draft._engine.encode
    return Call(encode(draft._prompt), len(encode(draft.text)) or draft.generated_tokens)


def _starts_any(start: list[int], prompts: list[list[int]]) -> bool:
    return any(len(prompt) > len(start) and prompt[: len(start)] == start for prompt in prompts)


@contextmanager
def recorded() -> Iterator[Recording]:
    recording, complete, begin = Recording(), Engine.complete, Draft.__init__

    def timed_complete(engine: Engine, ids: list[int], *args: Any, **kwargs: Any) -> Completion:
        started = time.monotonic()
        completion = complete(engine, ids, *args, **kwargs)
        recording.model_seconds += time.monotonic() - started
        recording.calls.append(Call(ids, completion.tokens))
        return completion

    def noted_begin(draft: Draft, *args: Any, **kwargs: Any) -> None:
        begin(draft, *args, **kwargs)
        recording.drafts.append(draft)

    started = time.monotonic()
    with (
        patch.object(Engine, "complete", timed_complete),
        patch.object(Draft, "__init__", noted_begin),
    ):
        yield recording
    recording.seconds = time.monotonic() - started


def run_turn(desk: Desk, mode: str, text: str) -> None:
    if mode == "ask":
        list(desk.service(Knowledge).ask(text, []))
    elif mode == "action":
        list(desk.service(Agent).act(text))
    else:
        list(desk.service(Analysis).answer(text))


def on_server(url: str, call: Call) -> int:
    """Gives the number of prompt tokens that were not in its cache."""
    body = {"prompt": call.prompt, "n_predict": max(call.written, 1), "ignore_eos": True}
    body |= {"temperature": 0, "cache_prompt": True}
    response = requests.post(f"{url}/completion", json=body, timeout=900)
    response.raise_for_status()
    return int(response.json()["timings"]["prompt_n"])


def replay(url: str, kind: str, warming: Recording, turns: list[Recording]) -> list[float]:
    prompts = [call.prompt for call in warming.calls]
    for prompt in prompts:
        if not _starts_any(prompt, prompts):
            on_server(url, Call(prompt, 1))
    times = []
    for turn in turns:
        calls, started = turn.replay(kind), time.monotonic()
        read = sum(on_server(url, call) for call in calls)
        times.append(time.monotonic() - started + turn.seconds - turn.model_seconds)
        written = sum(call.written for call in calls)
        print(f"  {times[-1]:5.1f} s: read {read} tokens, wrote {written}", flush=True)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("llama_server", type=Path)
    parser.add_argument("--replay", choices=REPLAYS, help="only this one")
    args = parser.parse_args()
    turns = []
    with demo_desk(load_environment()) as desk:
        source, cache = desk.models.settings.chat_name.name, cache_folder(desk.env)
        with recorded() as warming:
            get_ready(desk)
            run_turn(desk, *FIRST_SEARCH)
        for mode, text in SCRIPT:
            with recorded() as turn:
                run_turn(desk, mode, text)
            model = f"{turn.model_seconds:.1f} s in {len(turn.calls)} calls of the model"
            print(f"{mode:8}{turn.seconds:5.1f} s, {model}", flush=True)
            turns += [turn] if turn.calls else []
    ours = median(turn.seconds for turn in turns)
    print(f"{source}: median {ours:.1f} s over the {len(turns)} turns that called the model")
    options = f"-c {SLOTS * TOKENS_PER_SLOT} -np {SLOTS}".split()
    for kind in [args.replay] if args.replay else REPLAYS:
        with llama_server(args.llama_server, source, cache, *options) as url:
            theirs = median(replay(url, kind, warming, turns))
        print(f"llama.cpp, {kind}: {theirs:.1f} s, ratio {ours / theirs:.2f} (target {TARGET})")


if __name__ == "__main__":
    main()
