"""The before/after card of a change, or of many, which becomes its receipt."""

from collections.abc import Callable, Sequence
from html import escape

import streamlit as st

from components.shared.change_fields import draw_add_field, draw_fields
from components.shared.change_findings import draw_findings
from components.shared.change_form import ChangeForm
from components.shared.change_tickets import draw_activity, draw_left_out, draw_results, draw_ticks
from components.shared.safe_text import draw_html, draw_plain, label, link_html
from components.shared.scrolling import scroll_to_card
from components.shared.similar_incidents import draw_suggested_group
from components.shared.status import draw_error_text, showing_errors
from components.shared.surge_warning import draw_surge_warning
from services.changes import undo, wording
from services.changes.model import Change, ChangeProposed
from services.changes.service import Changes
from services.desk import Desk
from services.events import Turn
from services.servicenow.records import format_time

POLL_SECONDS = 1
HISTORY = "history"
CONFIRM_LABELS = {"comments": "Confirm: send to caller", "work_notes": "Confirm: add work note"}

OnClose = Callable[[], None] | None


def draw_proposed_cards(desk: Desk, turn: Turn) -> None:
    """Each as it stands now. A turn names every change of a batch, which is drawn once."""
    drawn: set[str] = set()
    scroll = turn.status != "running"
    for proposed in turn.find(ChangeProposed):
        if proposed.change_id not in drawn:
            with showing_errors():
                card = desk.service(Changes).card_of(proposed.change_id)
                drawn.update(change.id for change in card)
                draw_card(desk, card, f"chat-{turn.id}", scroll=scroll)
                scroll = scroll and not card[0].is_open


def draw_card(
    desk: Desk, card: Sequence[Change], location: str, on_close: OnClose = None, scroll: bool = True
) -> None:
    """`location` keeps the widgets apart when a page shows one change twice."""
    form, first = ChangeForm.of(desk, card, location), card[0]
    if all(change.status == "discarded" for change in card):
        headline = wording.batch_headline(card) if first.batch else wording.headline(first)
        st.caption(f":material/block: {label(headline)}")
        return
    with st.container(border=True, gap="xsmall", key=f"card-{form.key}"), showing_errors():
        if any(change.status == "applying" for change in card):
            _poll(desk, card)
        elif form.waiting:
            _draw_open(desk, form)
            if scroll:
                scroll_to_card(f"{form.key}-{form.waiting[0].id}")
        elif first.batch and (location != HISTORY or len(card) > 1):
            _draw_batch_receipt(desk, form, on_close)
        else:
            _draw_receipt(desk, form, on_close)
    for undoing in form.changes.undo_cards(card):
        # The history lists an approved undo by itself, and a chat draws one that it was asked for.
        is_approved = not any(change.is_open for change in undoing)
        if not (is_approved if location == HISTORY else undoing[0].turn_id):
            draw_card(desk, undoing, f"{location}-under-{first.id}")


def _draw_open(desk: Desk, form: ChangeForm) -> None:
    waiting, change = form.waiting, form.waiting[0]
    with st.container(horizontal=True, vertical_alignment="center"):
        title = wording.batch_title(waiting) if change.batch else change.title
        st.markdown(f"**{label(title)}**", width="stretch")
        st.badge("Not sent yet", color="gray")
    if change.target and not change.batch:
        st.caption(label(change.target.title))
    # Each part has a fixed container, so that a message which appears leaves the focus in place.
    with st.container(gap="xsmall"):
        for closed in filter(None, map(wording.closed, waiting)):
            st.warning(label(closed), icon=":material/lock_clock:")
        draw_fields(desk, form)
    if change.batch:
        draw_ticks(form)
    with st.container(gap="xsmall"):
        draw_findings(form)
        draw_left_out(form.seen)
        draw_surge_warning(desk, change, form.key, form.fill_in)
        _draw_messages([each for each in waiting if not each.unticked] or waiting)
    names = [row.name for row in change.fields]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button(
            CONFIRM_LABELS.get(names[0], "Confirm") if len(names) == 1 else "Confirm",
            key=f"confirm-{form.key}-{form.generation}",
            type="primary",
            disabled=form.changes.read_only,
            on_click=form.confirm,
            args=(form.generation,),
        )
        st.button("Discard", key=f"discard-{form.key}", on_click=form.discard)
        if not change.undoes:
            draw_add_field(desk, form)
        draw_suggested_group(desk, change, form.key, form.fill_in)
    draw_error_text(form.error)
    if made := [each for each in form.seen if each.status == "applied"]:
        st.markdown(f"**{label(wording.batch_headline(made))}**")
        draw_results(made)
        _draw_undo(form, made, "Undo", form.undo_all)


def _draw_messages(waiting: Sequence[Change]) -> None:
    change = waiting[0]
    if change.duplicates:
        st.markdown(":orange-badge[:material/content_copy: May be a duplicate of]")
        links = (f"{link_html(t.number, t.url)} {escape(t.title)}" for t in change.duplicates)
        draw_html(f"<p>{'<br>'.join(links)}</p>")
    for note in wording.batch_cautions(waiting):
        st.caption(f":material/info: {label(note)}")
    if change.problem and not (change.batch and change.target):
        st.warning(label(change.problem), icon=":material/warning:")
    if not change.batch:
        draw_activity(wording.activity(change))
    _draw_audience(waiting)


def _draw_audience(waiting: Sequence[Change]) -> None:
    """Beside a work note the other fields are named, or "everyone" would seem to cover the note."""
    rows = [row for change in waiting for row in change.fields]
    names = ", ".join(dict.fromkeys(row.label for row in rows if row.kind != "journal"))
    if not names:  # The box of a journal entry already says who reads it.
        return
    notes = tuple(row for row in rows if row.name == "work_notes")
    public = waiting[0].having(fields=tuple(row for row in rows if row.name != "work_notes"))
    subject = f"**{label(names)}:** " if notes else ""
    st.caption(f":material/visibility: {subject}{label(wording.audience(public))}")
    if notes:
        st.caption(f":material/lock: {label(wording.audience(waiting[0].having(fields=notes)))}")


@st.fragment(run_every=POLL_SECONDS)
def _poll(desk: Desk, card: Sequence[Change]) -> None:
    changes = desk.service(Changes)
    changes.resume()
    now = [change for change in changes.store.reread(card) if change.status != "discarded"]
    if not (left := sum(change.status == "applying" for change in now)):
        st.rerun()
    if now[0].batch:
        st.markdown(f":material/hourglass_top: **Sending: {label(wording.batch_title(now))}**")
        st.progress(1 - left / len(now), f"{len(now) - left} of {len(now)} done")
        draw_results(now)
    else:
        st.markdown(f":material/hourglass_top: **{label(wording.headline(now[0]))}**")
        draw_plain("\n".join(wording.rows(now[0])))
        st.caption(label(now[0].problem or "Waiting for ServiceNow."))


def _draw_receipt(desk: Desk, form: ChangeForm, on_close: OnClose) -> None:
    [change] = form.seen
    headline = link_html(wording.headline(change), change.url or "")
    draw_html(f"<p><strong>{'⚠' if change.not_kept else '✓'} {headline}</strong></p>")
    draw_plain("\n".join(wording.rows(change)))
    if change.not_kept:
        st.warning(label(" ".join(wording.not_kept(change))), icon=":material/warning:")
    _draw_remarks(desk, form, [change], [*wording.side_effects(change), *change.remarks])
    with st.container(horizontal=True, gap="xsmall"):
        _draw_undo(form, [change], "Undo", form.undo)
        if change.batch:
            _draw_undo(form, [change], "Undo for all its tickets", form.undo_all)
        _draw_done(form, on_close)


def _draw_batch_receipt(desk: Desk, form: ChangeForm, on_close: OnClose) -> None:
    made = [change for change in form.seen if change.status == "applied"]
    mark = "✓" if all(wording.result(it) in ("Made", "Not sent") for it in form.seen) else "⚠"
    st.markdown(f"**{mark} {label(wording.batch_headline(form.seen))}**")
    texts = (wording.before_and_after(it) for it in made[0].writes if it.kind == "journal")
    draw_plain("\n".join(texts))
    draw_results(form.seen)
    draw_left_out(form.seen)
    _draw_remarks(desk, form, made, [])
    with st.container(horizontal=True, gap="xsmall"):
        _draw_undo(form, made, "Undo", form.undo_all)
        _draw_done(form, on_close)


def _draw_remarks(desk: Desk, form: ChangeForm, made: Sequence[Change], more: list[str]) -> None:
    change = made[0]
    when = format_time(change.approved_at, desk.servicenow.zone) if change.approved_at else ""
    final = [] if any(map(undo.values_to_restore, made)) else undo.caveats(change)[:1]
    st.caption(label(" ".join([f"Approved by {change.approved_by}, {when}.", *final, *more])))
    draw_error_text(form.error)


def _draw_undo(
    form: ChangeForm, made: Sequence[Change], text: str, on_click: Callable[[], None]
) -> None:
    taken = {
        change.undoes
        for card in form.changes.undo_cards(made)
        for change in card
        if change.status != "discarded"
    }
    rest = [change for change in made if change.id not in taken and not change.undoes]
    if any(map(undo.values_to_restore, rest)) and not form.changes.read_only:
        key = f"undo-{text}-{form.key}"
        st.button(text, key=key, icon=":material/undo:", size="small", on_click=on_click)


def _draw_done(form: ChangeForm, on_close: OnClose) -> None:
    if on_close:
        st.button("Done", key=f"close-{form.key}", size="small", on_click=on_close)
