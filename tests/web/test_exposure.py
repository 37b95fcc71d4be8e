import subprocess
import sys

import pytest
import requests

from services.errors import SettingsError
from services.settings import APP_FOLDER, require_sign_in_beyond_loopback
from tests.support.app import App, process_env

STREAMLIT_RUN = (sys.executable, "-m", "streamlit", "run", str(APP_FOLDER / "st_app.py"))


def test_streamlit_run_serves_this_machine_alone(env, tmp_path):
    import psutil

    with App(env, tmp_path, (*STREAMLIT_RUN, "--server.port")) as app:
        sockets = psutil.Process(app.process.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        assert requests.get(f"{app.url}/health").json() == {"status": "ok"}
        assert "default-src 'self'" in requests.get(app.url).headers["Content-Security-Policy"]
        for header in ({"Host": "rebound.example"}, {"X-Forwarded-For": "192.0.2.7"}):
            assert requests.get(app.url, headers=header).status_code == 403


@pytest.mark.parametrize("address", ["0.0.0.0", "::", None, "desk.example.com"])
def test_other_addresses_need_sign_in(address):
    with pytest.raises(SettingsError, match="DESKHAND_SIGN_IN"):
        require_sign_in_beyond_loopback(address, {})
    require_sign_in_beyond_loopback(address, {"DESKHAND_SIGN_IN": "servicenow"})


def test_a_half_filled_setting_stops_the_app_with_its_name(tmp_path):
    settings = {"DESKHAND_HOME": str(tmp_path), "SERVICENOW_INSTANCE_USERNAME": "ann"}
    ended = subprocess.run(
        STREAMLIT_RUN,
        env=process_env(settings),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert ended.returncode != 0
    assert "SERVICENOW_INSTANCE_PASSWORD" in ended.stderr
    assert "Traceback" not in ended.stderr
    assert not (tmp_path / "demo.sqlite").exists()
