"""Puts each set's cases to the product on a fresh demo instance, and scores the replies."""

import argparse
import importlib
import io
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, redirect_stdout
from functools import cache
from pathlib import Path
from textwrap import indent
from typing import TextIO
from unittest.mock import patch

from commands.demo import open_demo
from commands.score import demo_settings
from commands.startup import open_desk
from evals.real_wording import judge
from evals.real_wording.figures import Expected, expected_values, expression_names
from evals.real_wording.judge import Fault, Json, Verdict
from evals.real_wording.sets import (
    SETS,
    ActionCase,
    AgentCase,
    AnalyzeCase,
    AskCase,
    Case,
    CaseSet,
    add_records,
    read_set,
)
from services.desk import Desk
from services.errors import DeskhandError
from services.models.models import Models
from services.settings import load_environment, switch_off_telemetry

COMMANDS = {"ask": "ask", "action": "act", "playbooks": "act", "analyze": "analyze"}
# Per cent: the least right, and the most wrong.
TARGETS = {"ask": (80, 7), "action": (75, 7), "playbooks": (75, 0), "analyze": (75, 5)}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m evals.real_wording", description=__doc__)
    add = parser.add_argument
    add("mode", choices=list(SETS))
    add("--check", action="store_true", help="only validate the sets, which needs no model")
    add("--only", default="", metavar="TEXT", help="the cases with this in their request or file")
    add("--save", type=Path, metavar="FILE", help="write each reply and verdict as JSON lines")
    add("--sets", type=Path, default=Path(__file__).parent / "sets", metavar="FOLDER")
    args = parser.parse_args()
    switch_off_telemetry()
    try:
        sets = chosen_sets(args.sets, args.mode, args.only)
        if args.check:
            for path, case_set in sets.items():
                check(path, case_set)
            return 0
        with args.save.open("w", encoding="utf-8") if args.save else nullcontext() as saved:
            tallies = {path: run(args.mode, path, it, saved) for path, it in sets.items()}
    except (DeskhandError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    for path, verdicts in tallies.items():
        print(f"{path.name}: {tally(verdicts)}")
    total, (right, wrong) = sum(tallies.values(), Counter[Verdict]()), TARGETS[args.mode]
    shares = {verdict: 100 * total[verdict] / total.total() for verdict in total}
    is_met = shares.get("right", 0) >= right and shares.get("wrong", 0) <= wrong
    target = f"{right}% right and at most {wrong}% wrong, is {'met' if is_met else 'missed'}"
    print(f"In all: {tally(total)}. The target, {target}.")
    return 0


def chosen_sets(folder: Path, mode: str, only: str) -> dict[Path, CaseSet[Case]]:
    sets = {}
    for path in sorted(folder.glob(f"{mode}*.toml")):
        with faults_of(path):
            whole = read_set(path, mode)
        cases = [it for it in whole.cases if only.lower() in f"{path.name}\n{it.request}".lower()]
        if cases:
            sets[path] = whole.model_copy(update={"cases": cases})
    if not sets:
        raise DeskhandError(f"No case{f' with {only!r}' * bool(only)} is in {folder}/{mode}*.toml.")
    return sets


def check(path: Path, case_set: CaseSet[Case]) -> None:
    with desk_for(path, case_set) as desk:
        for place, expected in figures_for(path, case_set, desk).items():
            print(f"{case_set.cases[place].request}\n    {expected}")
    print(f"{path.name} is valid: {len(case_set.cases)} cases.")


def run(mode: str, path: Path, case_set: CaseSet[Case], saved: TextIO | None) -> Counter[Verdict]:
    verdicts = Counter[Verdict]()
    with desk_for(path, case_set) as desk:
        figures = figures_for(path, case_set, desk)
        for place, case in enumerate(case_set.cases):
            reply = reply_to(case, COMMANDS[mode], desk)
            faults = list(faults_in(reply, case, figures.get(place)))
            verdict, reasons = judge.verdict_of(faults), [fault.why for fault in faults]
            verdicts[verdict] += 1
            if faults:
                chat = " | ".join([*case.earlier, case.request])
                told = "\n".join([*reasons, indent(reply.get("answer", ""), "> ")])
                print(
                    f"{verdict.upper()} {path.name}: {chat}\n{indent(told, '    ')}\n", flush=True
                )
            if saved:
                line = {"set": path.name, "earlier": case.earlier, "request": case.request}
                judged = {"verdict": verdict, "reasons": reasons, "reply": reply}
                print(json.dumps(line | judged, ensure_ascii=False), file=saved, flush=True)
    return verdicts


@contextmanager
def faults_of(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise DeskhandError(f"{path.name}: {error}") from error


@contextmanager
def desk_for(path: Path, case_set: CaseSet[Case]) -> Iterator[Desk]:
    """Each set has its own instance, or one's article might cover another's uncovered question."""
    with tempfile.TemporaryDirectory(prefix="deskhand-", ignore_cleanup_errors=True) as home:
        env = demo_settings(load_environment(), home) | {"DESKHAND_PUBLIC_TOOLS": "off"}
        with faults_of(path):
            add_records(open_demo(env), case_set)
        desk = open_desk(env)
        desk.models = desk.installation.models = shared_models()
        with closing(desk.installation):
            yield desk


@cache
def shared_models() -> Models:
    """So that a second set does not put a second copy of a local model in memory."""
    return Models(load_environment())


def figures_for(path: Path, case_set: CaseSet[Case], desk: Desk) -> dict[int, Expected]:
    """By the case's place in the set."""
    cases = {at: it for at, it in enumerate(case_set.cases) if isinstance(it, AnalyzeCase)}
    names = expression_names(desk.servicenow) if cases else {}
    with faults_of(path):
        return {place: expected_values(case, names) for place, case in cases.items()}


def reply_to(case: Case, command_name: str, desk: Desk) -> Json:
    """The chat's last reply. Its input is no terminal and there is no --yes, so nothing is sent."""
    command, parser = importlib.import_module(f"commands.{command_name}"), argparse.ArgumentParser()
    command.add_arguments(parser)
    pin = ["--incident", case.pinned] if isinstance(case, AgentCase) and case.pinned else []
    args = parser.parse_args(["--chat", *pin], argparse.Namespace(json=True))
    typed = io.StringIO("\n".join([*case.earlier, case.request]))
    with patch("sys.stdin", typed), redirect_stdout(io.StringIO()) as printed:
        command.run(args, desk)
    reply: Json = json.loads(printed.getvalue().splitlines()[-1])
    return reply


def faults_in(reply: Json, case: Case, expected: Expected | None) -> Iterator[Fault]:
    if "error" in reply:
        yield Fault("missed", f"fails: {reply['error']}")
    elif isinstance(case, AskCase):
        yield from judge.judge_ask(case, reply)
    elif isinstance(case, ActionCase):
        yield from judge.judge_action(case, reply)
    elif isinstance(case, AgentCase):
        yield from judge.judge_playbook(case, reply)
    else:
        assert isinstance(case, AnalyzeCase) and expected
        yield from judge.judge_analysis(case, expected, reply)


def tally(verdicts: Counter[Verdict]) -> str:
    total = verdicts.total()
    kinds: tuple[Verdict, ...] = ("right", "missed", "wrong")
    counts = (f"{verdicts[kind]} {kind} ({verdicts[kind] / total:.1%})" for kind in kinds)
    return f"of {total}, {', '.join(counts)}"


if __name__ == "__main__":
    sys.exit(main())
