"""`deskhand act`: the agent. Nothing is changed or sent out without approval."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from textwrap import indent

from commands.options import (
    add_incident_argument,
    add_request_arguments,
    pinned_ticket,
)
from commands.replies import Reply, TerminalChat, reply_to_each
from commands.terminal import say
from services.agent.events import ApprovalNeeded, OptionsOffered, ToolChosen, sources_of
from services.agent.service import Agent
from services.agent.tools.registry import TOOLS
from services.changes import batch, flags, wording
from services.changes.model import Change, ChangeError, ChangeProposed
from services.changes.service import Changes
from services.desk import Desk
from services.events import Turn
from services.servicenow.records import Record
from services.store.checkpoints import forget

WORST_FIRST = ("failed", "proposed", "applied")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_incident_argument(parser)
    parser.add_argument(
        "--yes",
        action="store_true",
        help="approve the changes and outgoing queries that it proposes",
    )
    parser.add_argument(
        "--flagged",
        choices=("clean", "keep"),
        help="clean a text that holds a secret, a remark or a name, or keep it as written; "
        "without this, --yes does not send it",
    )
    add_request_arguments(parser, chat=True)


def run(args: argparse.Namespace, desk: Desk) -> int:
    session = _Session(desk, pinned_ticket(args, desk), args.yes, args.flagged)
    return reply_to_each(args, session.answer)


@dataclass(frozen=True)
class _Session:
    desk: Desk
    pinned: Record | None
    yes: bool
    flagged: str | None

    def answer(self, request: str, chat: TerminalChat) -> Reply:
        before = {(it.id, it.revision, it.status) for it in self._cards(chat.turns)}
        turn, queries = self._run_turns(request, chat)
        proposed = {each.change_id for each in turn.find(ChangeProposed)}
        # A request can correct or drop a card of an earlier one, and dropping it is no failure.
        touched = [
            card
            for card in self._cards(chat.turns)
            if card.id in proposed or (card.id, card.revision, card.status) not in before
        ]
        as_proposed = batch.by_card(_kept(touched))
        cards = [self._apply_if_approved(card) for card in as_proposed]
        changes = _kept(change for card in cards for change in card)
        unsent = [f"- {it['service']}: {it['text']}" for it in queries if not it["approved"]]
        options = [it.label for offered in turn.find(OptionsOffered) for it in offered.options]
        numbered = "\n".join(f"{place}. {label}" for place, label in enumerate(options, start=1))
        parts = [turn.text.strip(), numbered, *map(_in_full, cards)]
        # A card that was cleaned or sent no longer shows what was found in it.
        for was, now in zip(as_proposed, cards, strict=True):
            found = [line for _, flag in flags.on_card(was) for line in flags.lines(flag)]
            if found and not flags.on_card(now):
                fate = "Kept as written" if any(it.flagged for it in now) else "Taken out"
                parts.append("\n  ".join([f"{fate}:", *found]))
        if any(map(flags.is_held, cards)):
            parts.append("Give --flagged clean for the cleaned text, or --flagged keep.")
        if unsent:
            parts.append("\n".join(["Not sent. Give --yes to send:", *unsent]))
        if not self.yes and any(change.status == "proposed" for change in changes):
            is_partly_applied = any(change.status == "applied" for change in changes)
            left = "The rest was not changed" if is_partly_applied else "Nothing was changed"
            parts.append(f"{left}. Give --yes to apply it.")
        text = "\n\n".join(filter(None, parts))
        sources = sources_of(turn)
        data = {
            "answer": text,
            "steps": [{"tool": it.tool, "input": it.input} for it in turn.find(ToolChosen)],
            "changes": [_as_json(cards) for cards in _by_record(changes)],
            "queries": queries,
            "sources": [it.model_dump(exclude={"passage"}) for it in sources],
        }
        links = "\n".join(f"[{it.number}] {it.title} {it.url}".strip() for it in sources)
        tried_to_write = any(TOOLS[chosen.tool].writes for chosen in turn.find(ToolChosen))
        failed = (tried_to_write and not touched) or "failed" in map(_status, changes)
        return Reply(f"{text}\n\n{links}".strip(), data, failed)

    def _cards(self, turns: Iterable[Turn]) -> list[Change]:
        ids = [each.change_id for turn in turns for each in turn.find(ChangeProposed)]
        return [self.desk.service(Changes).get(change_id) for change_id in dict.fromkeys(ids)]

    def _run_turns(self, request: str, chat: TerminalChat) -> tuple[Turn, list[dict[str, object]]]:
        """The request's turn and those that answer its pauses, as one."""
        agent, queries = self.desk.service(Agent), []
        part = chat.send(request, partial(agent.act, pinned=self.pinned))
        events = list(part.events)
        while approval := part.last(ApprovalNeeded):
            shown = "\n".join(f"To {query.service}: {query.text}" for query in approval.queries)
            try:
                send = self._approved(shown, "Send?")
            except KeyboardInterrupt:
                forget(self.desk.database, [approval.run_id])  # Nothing could ever resume it.
                raise
            queries += [query.model_dump() | {"approved": send} for query in approval.queries]
            texts = [query.text if send else None for query in approval.queries]
            part = self._resume(chat, approval, texts)
            events += part.events
        return Turn(request=request, events=events), queries

    def _resume(
        self, chat: TerminalChat, approval: ApprovalNeeded, texts: list[str | None]
    ) -> Turn:
        agent = self.desk.service(Agent)
        request = "Send it." if any(texts) else "Don't send it."
        return chat.send(request, lambda *_: agent.resume(approval, texts))

    def _apply_if_approved(self, card: list[Change]) -> list[Change]:
        """A change that is handed back is asked about again. `--yes` was given before it was."""
        changes, asked = self.desk.service(Changes), card
        try:
            while asked:
                while not self.yes and sys.stdin.isatty() and (answers := _answers(asked)):
                    asked = changes.edit_all(asked, answers)
                    card = _updated(card, asked)
                card = _updated(card, asked := self._settled(asked))
                if not self._approved(_in_full(asked), "Apply?"):
                    return card
                try:
                    card = _updated(card, changes.confirm_all(asked, wait=True))
                except flags.TextFlagged:
                    shown, asked = asked, changes.store.reread(asked)
                    card = _updated(card, asked)
                    if self.yes or asked == shown:
                        raise
                asked = [] if self.yes else [it for it in card if it.status == "proposed"]
        except ChangeError as error:
            card = _updated(card, [change.having(problem=str(error)) for change in asked])
        is_over = ("applied", "discarded")
        return [it if it.status in is_over else it.having(status="failed") for it in card]

    def _settled(self, card: list[Change]) -> list[Change]:
        if not flags.is_held(card):
            return card
        choice, changes = self.flagged, self.desk.service(Changes)
        if not (choice or self.yes) and sys.stdin.isatty():
            say("\n".join(flags.describe(card)))
            choice = _ask("Use the cleaned text, or keep it as written? [clean/keep]").lower()
        if choice in ("clean", "c"):
            return changes.use_cleaned(card)
        return changes.overrule(card) if choice in ("keep", "k") else card

    def _approved(self, shown: str, question: str) -> bool:
        if self.yes or not sys.stdin.isatty():
            return self.yes
        say(shown)
        return _ask(f"{question} [y/N]").lower() in ("y", "yes")


def _kept(changes: Iterable[Change]) -> list[Change]:
    return [change for change in changes if change.status != "discarded"]


def _updated(card: Sequence[Change], newer: Sequence[Change]) -> list[Change]:
    return list({change.id: change for change in (*card, *newer)}.values())


def _in_full(card: Sequence[Change]) -> str:
    activity = (
        indent(f"{change.number}: {line}" if change.batch else line, "  ")
        for change in card
        for line in wording.activity(change)
    )
    return "\n".join([wording.describe_all(card), *activity, *flags.describe(card)])


def _status(change: Change) -> str:
    return "failed" if change.not_kept else change.status


def _problem(change: Change) -> list[str]:
    duplicates = wording.duplicates(change) if change.problem else []
    told = [change.problem, *wording.activity(change), *duplicates]
    return list(filter(None, [*told, *wording.not_kept(change), *change.remarks]))


def _answers(card: Sequence[Change]) -> dict[str, str]:
    """Ask what the card would ask. An empty answer leaves its question open."""
    answers = {}
    for field in batch.shared_rows(card):
        if field.question or (field.required and not field.after.raw):
            options = "; ".join(option.label for option in field.options)
            answers[field.name] = _ask(f"{field.question or field.label + '?'} {options}")
    return {name: answer for name, answer in answers.items() if answer}


def _ask(question: str) -> str:
    say(question)
    return sys.stdin.readline().strip()


def _by_record(changes: Iterable[Change]) -> list[list[Change]]:
    records: dict[str, list[Change]] = {}
    for change in changes:
        records.setdefault(change.target.sys_id if change.target else change.id, []).append(change)
    return list(records.values())


def _as_json(cards: Sequence[Change]) -> dict[str, object]:
    """One record's cards as one entry. It is `applied` only if all of them are, in full."""
    fields: dict[str, str] = {}
    for card in cards:
        journals = {field.name for field in card.fields if field.kind == "journal"}
        stored = {row.name: row.after.label for row in card.outcome}
        for name, value in (stored if card.status == "applied" else card.values).items():
            # A journal keeps every entry; any other field ends up with its last value.
            adds = name in journals and name in fields
            fields[name] = f"{fields[name]}\n\n{value}" if adds else value
    return {
        "number": cards[0].number,
        "table": cards[0].table,
        "fields": fields,
        "status": min(map(_status, cards), key=WORST_FIRST.index),
        "url": cards[0].url,
        "questions": [question for card in cards for question in card.questions],
        "findings": [
            {"field": flag.field, "kind": each.kind, "text": each.text}
            for card in cards
            for flag in card.flagged
            for each in flag.findings
        ],
        "cleaned": {flag.field: flag.cleaned for card in cards for flag in card.flagged},
        "problem": "\n".join(line for card in cards for line in _problem(card)) or None,
        "not_kept": {row.name: row.before.label for card in cards for row in card.not_kept},
    }
