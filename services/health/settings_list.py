"""Every setting in one list, for the Settings page, the checks and the docs."""

from dataclasses import dataclass
from typing import get_args

from pydantic import SecretStr

from services.agent.settings import AgentSettings
from services.changes.settings import ChangeSettings
from services.knowledge.settings import KnowledgeSettings
from services.models.settings import ModelSettings
from services.servicenow.settings import InstanceSettings
from services.settings import Environment, InstallationSettings, NetworkSettings, SettingsGroup

GROUPS: dict[str, tuple[type[SettingsGroup], ...]] = {
    "ServiceNow": (InstanceSettings,),
    "Models": (ModelSettings,),
    "Ask": (KnowledgeSettings,),
    "Action": (ChangeSettings, AgentSettings),
    "Network": (NetworkSettings,),
    "Installation": (InstallationSettings,),
}


@dataclass(frozen=True)
class Setting:
    name: str
    meaning: str
    default: str
    is_secret: bool

    def shown(self, env: Environment) -> str:
        value = env.get(self.name, "")
        return "(set)" if value and (self.is_secret or "@" in value.partition("//")[2]) else value


def all_settings() -> dict[str, list[Setting]]:
    return {
        topic: [
            Setting(
                field.alias,
                field.description,
                _as_typed(None if field.default_factory else field.default),
                SecretStr in (field.annotation, *get_args(field.annotation)),
            )
            for group in groups
            for field in group.model_fields.values()
            if field.alias and field.description
        ]
        for topic, groups in GROUPS.items()
    }


def _as_typed(default: object) -> str:
    if default is None:
        return ""
    return str(default).lower() if isinstance(default, bool) else str(default)
