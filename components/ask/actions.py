"""What can be done with an answer: copy it, draft an email, log an incident, rate it."""

from collections.abc import Iterator

import streamlit as st

from components.shared.chat import Chat
from components.shared.copy_button import draw_copy_button
from services.desk import Desk
from services.events import Event, Turn
from services.knowledge.events import Declined, Understood
from services.knowledge.incidents import title_of
from services.knowledge.scope import KnowledgeScope
from services.knowledge.service import Knowledge
from services.knowledge.verify.citations import as_plain_text


def draw_actions(desk: Desk, chat: Chat, scope: KnowledgeScope, turn: Turn) -> None:
    knowledge = desk.service(Knowledge)
    understood, declined = turn.last(Understood), turn.last(Declined)
    assert understood is not None
    thumbs = f"thumbs-{turn.id}"

    def draft_email(request: str, _history: list[Turn]) -> Iterator[Event]:
        return knowledge.as_email(request, turn, scope)

    def log_incident(_request: str, _history: list[Turn]) -> Iterator[Event]:
        return knowledge.log_incident(turn, understood)

    def rate() -> None:
        thumb = st.session_state[thumbs]
        knowledge.rate(turn, None if thumb is None else bool(thumb))

    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        if not declined:
            draw_copy_button(as_plain_text(turn.text), turn.id)
        if not declined and understood.form != "email":
            st.button(
                "Draft email",
                key=f"email-{turn.id}",
                icon=":material/mail:",
                type="tertiary",
                on_click=chat.send,
                args=("Draft this as an email.", draft_email),
            )
        st.button(
            "Log incident",
            key=f"incident-{turn.id}",
            icon=":material/add_circle:",
            type="secondary" if declined else "tertiary",
            on_click=chat.send,
            args=(f"Log an incident: {title_of(understood.problem)}", log_incident),
        )
        if not declined:
            rating = knowledge.rating(turn)
            st.feedback(key=thumbs, default=None if rating is None else int(rating), on_change=rate)
