"""The settings of changes."""

from pydantic import Field

from services.settings import SettingsGroup


class ChangeSettings(SettingsGroup):
    read_only: bool = Field(
        False,
        alias="DESKHAND_READ_ONLY",
        description="`true` stops Deskhand from proposing or making any change in ServiceNow.",
    )
