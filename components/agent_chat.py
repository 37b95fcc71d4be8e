"""The chat of Action mode."""

from services.servicenow.records import Record

from services.desk import Desk


def draw_agent_chat(desk: Desk, pinned: Record | None) -> None:
    """Playbook buttons and the conversation: the pinned ticket's own, or the general one."""
