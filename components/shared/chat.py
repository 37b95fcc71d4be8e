"""The chat that all three modes share. It starts turns and draws what they have recorded."""

from collections.abc import Callable, Sequence

import streamlit as st

from components.shared.reruns import redraw_page, storing
from components.shared.safe_text import draw_plain, label
from components.shared.status import draw_failure, draw_progress, showing_errors
from components.shared.turn_status import details_of, draw_steps, progress_of
from components.shared.url_state import keep_open, open_conversation
from services.changes.model import ChangeProposed
from services.changes.service import Changes
from services.desk import Desk
from services.errors import DeskhandError
from services.events import Failure, Notice, Turn
from services.turns import Work, checked_request

DrawReply = Callable[[Turn], None]

POLL_SECONDS = 0.4
PAGE_SIZE = 12


class Chat:
    """`subject` is a ticket's number, for a conversation that belongs to that ticket."""

    def __init__(self, desk: Desk, mode: str, subject: str = "") -> None:
        self._desk = desk
        self._turns = desk.installation.turns
        self._mode = mode
        self._subject = subject
        self._key = f"{mode}-{subject}"
        self._submitted = ""
        self.conversation = open_conversation(desk, mode, subject)

    def send(self, request: str, work: Work) -> None:
        """Start a turn from a button's callback, unless the same press is still being answered."""
        # The two halves of a double click can run at the same time, each on its own thread.
        with self._desk.database.lock(f"chat/{self._desk.owner}"):
            latest = self._latest(PAGE_SIZE)
            same = [turn for turn in latest if turn.request == request.strip()]
            is_in_hand = not all(turn.has_ended for turn in same)
            has_card = bool(same) and same[-1] is latest[-1] and self._has_open_card(same[-1])
            if not (is_in_hand or has_card):
                self._start(request, work)
        self._keep_open()
        if has_card and not is_in_hand:
            st.toast("Its card is already waiting in the chat.", icon=":material/info:")
        redraw_page()

    def _latest(self, count: int) -> list[Turn]:
        return self._turns.of(self.conversation, last=count) if self.conversation else []

    def _has_open_card(self, turn: Turn) -> bool:
        changes = self._desk.service(Changes)
        return any(changes.get(each.change_id).is_open for each in turn.find(ChangeProposed))

    def _start(self, request: str, work: Work) -> bool:
        try:
            request = checked_request(request)
            conversations = self._desk.conversations
            # It may have been deleted in another tab since this page was drawn.
            if self.conversation is None or not conversations.get(self.conversation.id):
                self.conversation = conversations.create(self._mode, self._subject, request)
            self._turns.start(self.conversation, request, work)
        except DeskhandError as error:
            st.toast(label(str(error)), icon=":material/info:")
            return False
        return True

    def _keep_open(self) -> None:
        # Last, since a run that a newer click has replaced ends at its next use of the session.
        if self.conversation and not self._subject:
            keep_open(self._mode, self.conversation.id)

    def draw(
        self,
        work: Work,
        *,
        examples: Sequence[str] = (),
        placeholder: str = "Ask a question",
        draw_reply: DrawReply,
        intro: str = "",
        height: int | None = None,
    ) -> None:
        """`intro` is shown while the chat is empty. With `height`, it scrolls in its own box."""
        shown = st.session_state.get(f"shown-{self._key}", PAGE_SIZE)
        turns = self._latest(shown + 1)
        with st.container(height=height or "content", border=False, autoscroll=bool(turns)):
            if not turns:
                self._draw_empty(work, intro, examples)
            if len(turns) > shown:
                st.button("Show earlier", on_click=storing(f"shown-{self._key}", shown + PAGE_SIZE))
            self._draw_turns(turns[-shown:], draw_reply)
        st.chat_input(placeholder, key=f"input-{self._key}", on_submit=self._submit, args=(work,))

    def _submit(self, work: Work) -> None:
        """The browser adds a message to whatever it sends next, which can be a fragment's poll.

        It then arrives with the poll, and mostly once more by itself.
        """
        key = f"input-{self._key}"
        typed = st.session_state[key] or ""
        is_repeat = is_refused = False
        with self._desk.database.lock(f"chat/{self._desk.owner}"):
            if typed and typed != self._submitted:
                waited_for = [turn.request for turn in self._latest(1) if not turn.has_ended]
                is_repeat = typed.strip() in waited_for
                is_refused = not (is_repeat or self._start(typed, work))
                self._submitted = "" if is_refused else typed
        self._keep_open()
        if is_repeat:
            st.toast("That request is already in the chat.", icon=":material/info:")
        if is_refused:
            _put_back(key, typed)
        redraw_page()

    def _draw_empty(self, work: Work, intro: str, examples: Sequence[str]) -> None:
        if intro:
            st.markdown(intro)
        with st.container(key=f"examples-{self._key}", gap="xsmall"):
            if examples:
                st.caption("Try one of these")
            for example in examples:
                st.button(
                    label(example),
                    key=f"example-{self._key}-{example}",
                    width="stretch",
                    on_click=self.send,
                    args=(example, work),
                )

    def _draw_turns(self, turns: list[Turn], draw_reply: DrawReply) -> None:
        current = next((turn for turn in turns if not turn.has_ended), None)
        for place, turn in enumerate(turns):
            with st.chat_message("user", avatar=":material/person:"):
                draw_plain(turn.request)
            with st.chat_message("assistant", avatar=":material/support_agent:"):
                if turn is current:
                    self._poll(turns[place:], draw_reply)
                elif not turn.has_ended:
                    self._draw_waiting(turn)
                else:
                    self._draw_turn(turn, draw_reply)

    def _poll(self, drawn: list[Turn], draw_reply: DrawReply) -> None:
        """Follow the first of the chat's last turns, until any of them begins or ends."""

        @st.fragment(run_every=POLL_SECONDS)
        def running_turn() -> None:
            latest = self._latest(len(drawn))
            if [(t.id, t.status) for t in latest] != [(t.id, t.status) for t in drawn]:
                st.rerun()
            self._draw_turn(latest[0], draw_reply)

        running_turn()

    def _draw_waiting(self, turn: Turn) -> None:
        with st.container(horizontal=True, vertical_alignment="center", key=f"waiting-{turn.id}"):
            st.caption(":material/schedule: Waiting for the reply above", width="stretch")
            st.button(
                "Cancel",
                key=f"cancel-turn-{turn.id}",
                icon=":material/close:",
                on_click=self._turns.stop,
                args=(turn,),
            )

    def _draw_turn(self, turn: Turn, draw_reply: DrawReply) -> None:
        if turn.status == "waiting":
            self._draw_waiting(turn)
            return
        # Fixed containers keep each part in its place, and open, while the parts above it grow.
        with st.container():
            draw_steps(turn)
        with st.container(), showing_errors():
            for text in dict.fromkeys(notice.text for notice in turn.find(Notice)):
                st.caption(f":material/info: {label(text)}")
            draw_reply(turn)
            for failure in turn.find(Failure):
                draw_failure(failure)
        if turn.status == "running":
            with st.container(horizontal=True, vertical_alignment="center", key="running"):
                draw_progress(progress_of(turn))
                st.button(
                    "Stop",
                    key=f"stop-{turn.id}",
                    icon=":material/stop_circle:",
                    on_click=self._turns.stop,
                    args=(turn,),
                )
        else:
            st.container(key=f"ended-{turn.id}").caption(details_of(turn))


def _put_back(key: str, typed: str) -> None:
    # The browser ignores the text if it equals the last that it was given.
    text = f"{typed} " if typed == st.session_state.get(f"returned-{key}") else typed
    st.session_state[key] = st.session_state[f"returned-{key}"] = text
