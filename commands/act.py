"""Have the agent work on a request. Nothing is changed or sent out without approval."""

import argparse
import sys
from dataclasses import dataclass

from commands.replies import Reply, add_text_argument, reply_to_each, run_turn
from commands.terminal import say
from services.agent.events import ApprovalNeeded, ToolChosen, sources_of
from services.agent.service import Agent
from services.agent.tools.registry import TOOLS
from services.changes.model import Change, ChangeError, ChangeProposed
from services.changes.service import Changes
from services.changes.wording import describe
from services.desk import Desk
from services.events import Turn
from services.servicenow.records import Record
from services.store.checkpoints import forget


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--incident", metavar="NUMBER", help="pin this ticket as the context")
    parser.add_argument(
        "--yes",
        action="store_true",
        help="approve the changes and outgoing queries that it proposes",
    )
    add_text_argument(parser)


def run(args: argparse.Namespace, desk: Desk) -> int:
    pinned = desk.servicenow.get_by_number(args.incident) if args.incident else None
    return reply_to_each(args, _Session(desk, pinned, args.yes).answer)


@dataclass(frozen=True)
class _Session:
    desk: Desk
    pinned: Record | None
    yes: bool

    def answer(self, request: str) -> Reply:
        turn, queries = self._work(request)
        changes = [self._settle(each.change_id) for each in turn.find(ChangeProposed)]
        unsent = [f"- {it['service']}: {it['text']}" for it in queries if not it["approved"]]
        parts = [turn.text.strip(), *map(describe, changes)]
        if unsent:
            parts.append("\n".join(["Not sent. Give --yes to send:", *unsent]))
        if not self.yes and any(change.status == "proposed" for change in changes):
            parts.append("Nothing was changed. Give --yes to apply it.")
        text = "\n\n".join(filter(None, parts))
        sources = sources_of(turn)
        data = {
            "answer": text,
            "steps": [{"tool": it.tool, "input": it.input} for it in turn.find(ToolChosen)],
            "changes": [_as_json(change) for change in changes],
            "queries": queries,
            "sources": [it.model_dump(exclude={"passage"}) for it in sources],
        }
        links = "\n".join(f"[{it.number}] {it.title} {it.url}".strip() for it in sources)
        tried_to_write = any(TOOLS[chosen.tool].writes for chosen in turn.find(ToolChosen))
        failed = (tried_to_write and not changes) or any(
            change.status == "failed" for change in changes
        )
        return Reply(f"{text}\n\n{links}".strip(), data, failed)

    def _work(self, request: str) -> tuple[Turn, list[dict[str, object]]]:
        agent, queries = self.desk.service(Agent), []
        turn = part = run_turn(request, agent.act(request, (), self.pinned))
        while approval := part.last(ApprovalNeeded):
            shown = "\n".join(f"To {query.service}: {query.text}" for query in approval.queries)
            try:
                send = self._approved(shown, "Send?")
            except KeyboardInterrupt:
                forget(self.desk.database, [approval.run_id])  # Nothing could ever resume it.
                raise
            queries += [query.model_dump() | {"approved": send} for query in approval.queries]
            texts = [query.text if send else None for query in approval.queries]
            part = run_turn(request, agent.resume(approval, texts))
            turn.events += part.events
        return turn, queries

    def _settle(self, change_id: str) -> Change:
        changes = self.desk.service(Changes)
        change = changes.get(change_id)
        try:
            while not self.yes and sys.stdin.isatty() and (answers := _answers(change)):
                change = changes.edit(change.id, change.revision, answers)
            if not self._approved(describe(change), "Apply?"):
                return change
            change = changes.confirm(change.id, change.revision, wait=True)
        except ChangeError as error:
            change = change.having(problem=str(error))
        return change if change.status == "applied" else change.having(status="failed")

    def _approved(self, shown: str, question: str) -> bool:
        if self.yes or not sys.stdin.isatty():
            return self.yes
        say(shown)
        return _ask(f"{question} [y/N]").lower() in ("y", "yes")


def _answers(change: Change) -> dict[str, str]:
    """Ask what the card would ask. An empty answer leaves its question open."""
    answers = {}
    for field in change.fields:
        if field.question or (field.required and not field.after.raw):
            options = "; ".join(option.label for option in field.options)
            answers[field.name] = _ask(f"{field.question or field.label + '?'} {options}")
    return {name: answer for name, answer in answers.items() if answer}


def _ask(question: str) -> str:
    say(question)
    return sys.stdin.readline().strip()


def _as_json(change: Change) -> dict[str, object]:
    return {
        "number": change.number,
        "fields": change.values,
        "status": change.status,
        "url": change.url,
        "questions": change.questions,
        "problem": change.problem or None,
    }
