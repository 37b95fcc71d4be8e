"""An installed Deskhand, outside the checkout. `.ci/run` sets INSTALLED_DESKHAND to it."""

import json
import os
import subprocess

from tests.support.app import App, process_env
from tests.support.shift import QUESTIONS, desk_model
from tests.support.visitor import Visitor

COMMAND = os.environ["INSTALLED_DESKHAND"]


def test_all_three_modes_run_on_its_own_demo(model, tmp_path):
    model.reply = desk_model()
    env = model.env | {"DESKHAND_HOME": str(tmp_path / "home"), "PYTHONPATH": ""}

    with App(env, tmp_path, (COMMAND, "--port")) as app, Visitor(app.url) as page:
        page.open("ask").say(QUESTIONS[0])
        assert ("KB00" in page.text, "Demo instance" in page.text, page.errors) == (True, True, [])
        page.open("action").say("Log an incident: Dock with tag 1x1 is dead")
        page.click("Confirm")
        page.wait_until(lambda: "Created INC" in page.text)
        page.open("analyze").say("mark1mark: chart the incidents by priority")
        assert ("plotly_chart" in page.text, page.errors) == (True, [])

    command = [COMMAND, "records", "--json", "--filter", "short_descriptionLIKEtag 1x1"]
    printed = subprocess.check_output(command, env=process_env(env), cwd=tmp_path)
    assert json.loads(printed)["state"] == "New"
