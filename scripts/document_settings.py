"""Writes docs/settings.md and .env.example from the settings' own descriptions.

python -m scripts.document_settings
"""

import textwrap

from services.health.settings_list import all_settings
from services.settings import APP_FOLDER

MANUAL_START = """\
# Settings

Settings come from the environment, or from a `.env` file in the folder that you start Deskhand in.
The environment wins. Copy `.env.example` to begin, restart after a change, and run
`deskhand doctor` to check it. With no settings, Deskhand uses its demo instance and a local model.

A half-filled setting is an error that names what is missing. It never falls back to the demo.
Put a value with `#` or spaces in single quotes.
"""
EXAMPLE_START = """\
# Copy this file to .env, and remove the # before what you need. All of it is optional.
# A real instance and OpenAI need the first three settings, and OPENAI_API_KEY.
"""


def files() -> dict[str, str]:
    manual, example = [MANUAL_START], [EXAMPLE_START]
    for topic, settings in all_settings().items():
        manual += [f"## {topic}\n", "| Name | Meaning | Default |\n|---|---|---|"]
        example.append(f"### {topic}\n")
        for setting in settings:
            default = setting.default and f"`{setting.default}`"
            manual.append(f"| `{setting.name}` | {setting.meaning} | {default} |")
            lines = textwrap.wrap(setting.meaning.replace("`", ""), 98)
            example += [*(f"# {line}" for line in lines), f"#{setting.name}={setting.default}\n"]
        manual.append("")
    return {"docs/settings.md": "\n".join(manual), ".env.example": "\n".join(example)}


if __name__ == "__main__":
    for name, text in files().items():
        (APP_FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
