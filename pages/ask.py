"""Ask: cited answers from the knowledge base."""

from functools import partial

import streamlit as st

from components.ask.reply import draw_ask_reply
from components.ask.scope import draw_scope
from components.shared.chat import Chat
from components.shared.status import draw_knowledge_sync
from services.desk import Desk
from services.knowledge.service import Knowledge
from services.settings import APP_FOLDER

INTRO = "Ask about anything in the knowledge base. Each sentence is checked against its source."
DEMO_EXAMPLES = (
    "Draft an email to a customer on how to use the SmartView Camera.",
    "The VPN shows error 809. What should the caller do?",
    "How do I clear a paper jam, and how do I reset a password?",
    "How long are SmartView pictures kept?",
)
EXAMPLES = (
    "How do I reset a password?",
    "Draft an email to a user on how to connect to the VPN.",
    "Outlook will not start. What should the caller try?",
)


def render(desk: Desk) -> None:
    st.html(APP_FOLDER / "components" / "ask" / "ask.css")
    knowledge = desk.service(Knowledge)
    chat = Chat(desk, "ask")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Ask", anchor=False, width="stretch")
        scope = draw_scope(desk)
    syncer = knowledge.syncer(scope)
    syncer.start_sync()
    draw_knowledge_sync(syncer)
    chat.draw(
        partial(knowledge.ask, scope=scope),
        intro=INTRO,
        examples=DEMO_EXAMPLES if desk.installation.is_demo else EXAMPLES,
        placeholder="Ask a question, or ask for an email",
        draw_reply=partial(draw_ask_reply, desk, chat, scope),
    )
