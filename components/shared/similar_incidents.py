"""What triage has learnt, where it is of use. Nothing here waits for it to finish learning."""

from collections.abc import Callable
from functools import partial
from html import escape

import streamlit as st

from components.shared.safe_text import draw_html, label, link_html
from components.shared.session_cache import cached_read
from components.shared.status import draw_retry, poll_progress
from services.agent.ticket_text import clipped
from services.changes.duplicates import title_and_description
from services.changes.model import Change
from services.desk import Desk
from services.servicenow.records import Record
from services.tickets.triage.results import Guess, SimilarIncident, Suggestion
from services.tickets.triage.service import LEARNING, Triage

RESOLUTION_CHARACTERS = 400

OnUse = Callable[[dict[str, str]], None]


def draw_similar_incidents(desk: Desk, ticket: Record, on_use: OnUse | None) -> None:
    """`on_use` is given a suggested field and value to propose."""
    triage = desk.service(Triage)
    if not triage.ready:
        if triage.error:
            draw_retry(triage.error, partial(triage.start, force=True))
        else:
            poll_progress(
                lambda: not (triage.ready or triage.error), lambda: triage.progress, LEARNING.label
            )
        return
    text = f"{ticket.title}\n{ticket.value('description')}"
    if ticket.table == "incident":
        suggestion = _suggestion(desk, "ticket", text, ticket.sys_id)
        for name, guess in _guesses(suggestion).items():
            _draw_guess(name, guess, on_use if guess.value != ticket.label(name) else None)
        st.caption(label(suggestion.note))
    elif triage.scope:
        st.caption(label(triage.scope))
    find = partial(triage.similar, text, exclude=ticket.sys_id)
    found = cached_read(desk, "similar", (ticket.sys_id, text, triage.version), find)
    draw_html("".join(map(_incident_html, found)) or "<p>No incident resembles this one.</p>")


def draw_suggested_group(desk: Desk, change: Change, key: str, on_use: OnUse) -> None:
    """For the card of a new incident that has no group yet."""
    text = title_and_description(change)
    is_new = (change.table, change.action) == ("incident", "create")
    if not (is_new and text and desk.service(Triage).ready) or change.new_value("assignment_group"):
        return
    suggestion = _suggestion(desk, change.id, text, None)
    if guess := suggestion.group:
        st.button(
            label(f"Route to {_with_confidence(guess)}"),
            key=f"suggested-{key}",
            type="tertiary",
            icon=":material/lightbulb:",
            help=label(f"{_evidence(guess)} {suggestion.note}"),
            on_click=on_use,
            args=({"assignment_group": guess.value},),
        )


def _suggestion(desk: Desk, location: str, text: str, exclude: str | None) -> Suggestion:
    triage = desk.service(Triage)
    suggest = partial(triage.suggest, text, exclude)
    return cached_read(desk, f"suggestion-{location}", (text, exclude, triage.version), suggest)


def _guesses(suggestion: Suggestion) -> dict[str, Guess]:
    both = {"assignment_group": suggestion.group, "category": suggestion.category}
    return {name: guess for name, guess in both.items() if guess}


def _draw_guess(name: str, guess: Guess, on_use: OnUse | None) -> None:
    what = "category" if name == "category" else "group"
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.markdown(
            f"Suggested {what}: **{label(_with_confidence(guess))}** "
            f":gray[:small[{label(_evidence(guess))}]]",
            width="stretch",
        )
        if on_use:
            st.button(
                f"Use this {what}", size="small", on_click=on_use, args=({name: guess.value},)
            )


def _with_confidence(guess: Guess) -> str:
    return guess.value if guess.confidence is None else f"{guess.value} ({guess.confidence:.0%})"


def _evidence(guess: Guess) -> str:
    numbers = ", ".join(incident.number for incident in guess.evidence)
    return f"Like {numbers}." if numbers else ""


def _incident_html(incident: SimilarIncident) -> str:
    repeats = incident.likely_duplicate and incident.is_open
    facts = filter(None, ["May be a duplicate" if repeats else "", incident.state, incident.group])
    fix = escape(clipped(incident.resolution, RESOLUTION_CHARACTERS))
    return (
        f'<article class="journal-entry"><p>{link_html(incident.number, incident.url)} '
        f"<strong>{escape(incident.title)}</strong></p><header>{escape(' · '.join(facts))}</header>"
        f"<p>{fix}</p></article>"
    )
