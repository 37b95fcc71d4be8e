"""The chat of Action mode: playbook buttons, replies, and the cards that wait for the user."""

import re
from collections.abc import Iterator
from functools import partial
from html import escape

import streamlit as st

from components.action.ticks import ticks
from components.shared.change_card import draw_proposed_cards
from components.shared.chat import Chat
from components.shared.copy_button import draw_copy_button
from components.shared.safe_text import draw_html, draw_plain, draw_text, label, link_html
from services.agent.events import (
    ApprovalNeeded,
    FactsDrawn,
    OptionsOffered,
    TextDrafted,
    ToolChosen,
    sources_of,
)
from services.agent.playbooks.base import Playbook
from services.agent.playbooks.registry import PLAYBOOKS
from services.agent.routing import STARTERS, TICKET_STARTERS
from services.agent.service import Agent
from services.changes.model import ChangeProposed
from services.desk import Desk
from services.events import Event, Turn
from services.servicenow.records import Record

HEIGHT = 470
LINKS_SHOWN = 4
PRESSED = "playbooks-pressed"
USE_DRAFT = {"comments": "Send as a comment", "close_notes": "Resolve with these notes"}


def draw_agent_chat(desk: Desk, pinned: Record | None) -> None:
    """Playbook buttons and the conversation: the pinned ticket's own, or the general one."""
    _AgentChat(desk, pinned).draw()


class _AgentChat:
    def __init__(self, desk: Desk, pinned: Record | None) -> None:
        self._desk = desk
        self._pinned = pinned
        self._ticked = ticks().numbers
        self._agent = desk.service(Agent)
        self._chat = Chat(desk, "action", pinned.number if pinned else "")

    def draw(self) -> None:
        with st.container(horizontal=True, gap="xsmall", key="playbooks"):
            offered = [it for it in PLAYBOOKS.values() if it.needs_ticket == bool(self._pinned)]
            self._draw_buttons([each for each in offered if not each.is_rare])
            if rare := [each for each in offered if each.is_rare]:
                # A new key closes the menu.
                with st.popover("More", key=f"more-{st.session_state.get(PRESSED, 0)}"):
                    self._draw_buttons(rare)
        about = self._pinned.number if self._pinned else "any ticket"
        self._chat.draw(
            self._work,
            examples=TICKET_STARTERS if self._pinned else STARTERS,
            placeholder=f"Ask about {about}, or change it",
            draw_reply=self._draw_reply,
            height=HEIGHT,
        )

    def _draw_buttons(self, playbooks: list[Playbook]) -> None:
        for each in playbooks:
            st.button(each.title, help=each.purpose, on_click=self._press, args=(each.title,))

    def _work(self, request: str, history: list[Turn]) -> Iterator[Event]:
        return self._agent.act(request, history, self._pinned, ticked=self._ticked)

    def _press(self, request: str) -> None:
        st.session_state[PRESSED] = st.session_state.get(PRESSED, 0) + 1
        self._chat.send(request, self._work)

    def _pick(self, asked: Turn, option: str) -> None:
        """The button answers its own question, even if other turns have followed."""
        self._chat.send(option, lambda request, history: self._work(request, [*history, asked]))

    def _draw_reply(self, turn: Turn) -> None:
        draw_text(turn.text)
        draw_proposed_cards(self._desk, turn)
        if turn.status == "running":
            return
        if approval := turn.last(ApprovalNeeded):
            self._draw_approval(approval)
        if offered := turn.last(OptionsOffered):
            with st.container(horizontal=True, gap="xsmall"):
                for place, option in enumerate(offered.options):
                    key = f"pick-{turn.id}-{place}"
                    st.button(
                        label(option.label), key, on_click=self._pick, args=(turn, option.label)
                    )
        if draft := turn.last(TextDrafted):
            self._draw_draft_buttons(turn, draft)
        elif turn.last(FactsDrawn) and not turn.last(ChangeProposed):
            draw_copy_button(re.sub(r"(?m)\*\*|^### ", "", turn.text), turn.id)
        _draw_facts(turn)
        _draw_sources(turn)
        _draw_reasons(turn)

    def _draw_draft_buttons(self, turn: Turn, draft: TextDrafted) -> None:
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            st.button(
                USE_DRAFT[draft.field],
                key=f"use-{turn.id}",
                help="Shows it on a card first, where you can edit it.",
                on_click=partial(self._use_draft, draft),
            )
            draw_copy_button(draft.text, turn.id)
            if draft.as_written:
                st.button(
                    "Put back what was taken out",
                    key=f"as-written-{turn.id}",
                    type="tertiary",
                    help="Shows the whole text on a card, which marks what was found in it.",
                    on_click=self._use_draft,
                    args=(draft.model_copy(update={"text": draft.as_written}),),
                )

    def _use_draft(self, draft: TextDrafted) -> None:
        self._chat.send(USE_DRAFT[draft.field], lambda *_: self._agent.use_draft(draft))

    def _draw_approval(self, approval: ApprovalNeeded) -> None:
        answered = st.session_state.setdefault("answered-pauses", set())
        if approval.pause_id in answered or not self._agent.is_waiting(approval):
            answered.add(approval.pause_id)
            st.caption("You answered the request to send this out.")
            return
        keys = [f"query-{approval.pause_id}-{place}" for place in range(len(approval.queries))]
        with st.form(f"approval-{approval.pause_id}", enter_to_submit=False):
            services = " and ".join(dict.fromkeys(query.service for query in approval.queries))
            st.markdown(f":material/public: **Send to {label(services)}?**")
            st.caption(
                "This leaves your company exactly as it stands. Edit it, or empty it to skip."
            )
            for key, query in zip(keys, approval.queries, strict=True):
                name = f"Query for {query.service}"
                st.text_input(name, query.text, key=key, label_visibility="collapsed")
                if query.removed:
                    st.caption(f"Taken out: {', '.join(query.removed)}.")
            with st.container(horizontal=True):
                answer = partial(self._answer, approval, keys)
                st.form_submit_button("Send", type="primary", on_click=answer, args=(True,))
                st.form_submit_button("Don't send", on_click=answer, args=(False,))

    def _answer(self, approval: ApprovalNeeded, keys: list[str], send: bool) -> None:
        texts = [st.session_state[key].strip() if send else None for key in keys]
        sent = "\n".join(filter(None, texts))
        request = f"Send:\n{sent}" if sent else "Don't send it."
        self._chat.send(request, lambda *_: self._agent.resume(approval, texts))


def _draw_facts(turn: Turn) -> None:
    if not (drawn := turn.last(FactsDrawn)):
        return
    facts = [
        f'<details class="fact"><summary>{escape(fact.text)}</summary>'
        + "".join(
            f'<div class="journal-entry"><header>{escape(entry.heading)}</header>'
            f"<p>{escape(entry.text)}</p></div>"
            for entry in fact.entries
        )
        + "</details>"
        for fact in drawn.facts
    ]
    with st.expander("Where the ticket says so", type="compact"):
        draw_html("".join(facts))


def _draw_sources(turn: Turn) -> None:
    links = [
        link_html(f"{source.number} · {source.title}", source.url)
        for source in sources_of(turn)
        if source.url
    ]
    if links:
        title = f"{len(links)} source{'s' * (len(links) != 1)}"
        with st.expander(title, expanded=len(links) <= LINKS_SHOWN, type="compact"):
            draw_html(f"<p>{'<br>'.join(links)}</p>")


def _draw_reasons(turn: Turn) -> None:
    if reasons := {chosen.tool: chosen.reason for chosen in turn.find(ToolChosen)}:
        with st.expander("Why this tool?", type="compact"):
            for tool, reason in reasons.items():
                draw_plain(f"{tool}: {reason}")
