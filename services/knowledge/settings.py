"""Ask's settings."""

from pydantic import Field

from services.settings import SettingsGroup


class KnowledgeSettings(SettingsGroup):
    sync_minutes: float = Field(
        10,
        alias="DESKHAND_KNOWLEDGE_SYNC_MINUTES",
        gt=0,
        description="How old the index of articles may be before using Ask refreshes it.",
    )
