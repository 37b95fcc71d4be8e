import re

from cli import DESK_COMMANDS, SET_UP_COMMANDS
from scripts.document_settings import files
from services.health.settings_list import all_settings
from services.settings import APP_FOLDER

PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in (APP_FOLDER / "README.md", *APP_FOLDER.glob("docs/*.md"))
}


def test_the_settings_page_and_example_are_current():
    for name, text in files().items():
        assert (APP_FOLDER / name).read_text(encoding="utf-8") == text, "See document_settings.py"


def test_every_setting_and_file_that_the_docs_name_exists():
    known = {setting.name for settings in all_settings().values() for setting in settings}
    for page, text in PAGES.items():
        assert set(re.findall(r"\b(?:DESKHAND|SERVICENOW)_[A-Z_]*[A-Z]\b", text)) <= known, page
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
            assert (page.parent / target).exists(), (page, target)


def test_every_command_is_in_the_manual():
    manual = PAGES[APP_FOLDER / "docs" / "command-line.md"]
    assert [name for name in DESK_COMMANDS | SET_UP_COMMANDS if f"`{name}" not in manual] == []
