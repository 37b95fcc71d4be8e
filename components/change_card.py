"""The before/after card of a change, which becomes its receipt."""

from components.safe_text import draw_plain
from services.desk import Desk

from services.agent.changes.service import Changes
from services.agent.changes.wording import describe


def draw_change_card(desk: Desk, change_id: str) -> None:
    """Draw the change as it stands now, with Confirm, Discard or Undo."""
    draw_plain(describe(desk.service(Changes).get(change_id)))
