"""Incidents like the pinned ticket, and how they were fixed."""

from services.desk import Desk
from services.servicenow.records import Record


def draw_similar_incidents(desk: Desk, ticket: Record) -> None:
    """Never waits for the index."""
