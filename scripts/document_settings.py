"""Writes docs/settings.md and .env.example from the settings' own descriptions.

python -m scripts.document_settings
"""

import textwrap

from services.health.settings_list import all_settings
from services.settings import APP_FOLDER

MANUAL_START = """\
# Settings

With no settings, Deskhand uses its demo instance and a local model. To change that:

1. Copy `.env.example` to `.env`, in the folder that you start Deskhand in.
2. Remove the `#` before each setting that you need, and fill it in. Put a value that has a `#` or
   a space in single quotes.
3. Restart Deskhand, and run `deskhand doctor`. An incomplete set-up is an error that names what is
   missing, so Deskhand never falls back to the demo by mistake.

An environment variable wins over the same setting in `.env`. The Settings page shows the values in
use. [ServiceNow](servicenow.md), [models](models.md) and [deployment](deployment.md) say which
settings go together.
"""
MANUAL_END = """\
## Where Deskhand keeps its files

The home folder holds Deskhand's database, its copies of ServiceNow's data and its log. The cache
holds the converted models.

| System | Home folder, `DESKHAND_HOME` | Cache, `DESKHAND_CACHE` |
|---|---|---|
| Linux | `~/.local/share/deskhand` | `~/.cache/deskhand` |
| macOS | `~/Library/Application Support/deskhand` | `~/Library/Caches/deskhand` |
| Windows | `%LOCALAPPDATA%\\deskhand` | `%LOCALAPPDATA%\\deskhand\\Cache` |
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
    manual.append(MANUAL_END)
    return {"docs/settings.md": "\n".join(manual), ".env.example": "\n".join(example)}


if __name__ == "__main__":
    for name, text in files().items():
        (APP_FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
