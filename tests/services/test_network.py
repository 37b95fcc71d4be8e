"""Each client behind a proxy that inspects traffic. Names under .localhost mean this machine."""

import json
import os
import re
import ssl
import subprocess
import sys
from unittest import mock
from urllib.parse import urlsplit

import pytest
import trustme

from demo import accounts
from demo.server import DemoInstance
from services import network
from services.agent.settings import AgentSettings
from services.agent.tools import confluence, web_search, wikipedia
from services.errors import DeskhandError, SettingsError
from services.models.models import Models
from services.servicenow.errors import Unavailable
from services.servicenow.instance import ServiceNow
from services.servicenow.settings import InstanceSettings
from services.settings import APP_FOLDER, CA_VARIABLES, PROXY_VARIABLES, load_environment
from tests.support.outside_services import OutsideServices
from tests.support.proxy import InspectingProxy
from tests.support.serving import LoopbackServer, QuietHandler

ACCOUNT = {
    "SERVICENOW_INSTANCE_USERNAME": accounts.ANALYST.user_name,
    "SERVICENOW_INSTANCE_PASSWORD": accounts.ANALYST.password,
}
OAUTH = {
    "SERVICENOW_CLIENT_ID": accounts.OAUTH_CLIENT_ID,
    "SERVICENOW_CLIENT_SECRET": accounts.OAUTH_CLIENT_SECRET,
}
SERVICES = ACCOUNT | {
    "SERVICENOW_INSTANCE_URL": "https://instance.localhost",
    "DESKHAND_MODEL": "openai:scripted",
    "DESKHAND_EMBEDDINGS": "openai:scripted-words",
    "OPENAI_BASE_URL": "https://model.localhost/v1",
    "DESKHAND_WIKIPEDIA_URL": "https://wikipedia.localhost",
    "CONFLUENCE_URL": "https://confluence.localhost",
    "CONFLUENCE_TOKEN": "secret",
}
CLIENTS = {
    "ServiceNow": lambda env: ServiceNow(InstanceSettings.read(env)).me(),
    "OAuth": lambda env: ServiceNow(InstanceSettings.read(env | OAUTH)).me(),
    "chat": lambda env: Models(env).chat().invoke("Hi").text,
    "embeddings": lambda env: Models(env).embeddings().embed_query("printer"),
    "Wikipedia": lambda env: (
        wikipedia.look_up(AgentSettings.read(env), wikipedia.Subject(query="DNS")).sources
    ),
    "Confluence": lambda env: (
        confluence.search(AgentSettings.read(env), confluence.ConfluenceQuery(query="db")).sources
    ),
}


@pytest.fixture
def shared_work():
    """Here each test has certificates of its own."""


def set_system_authorities(file, monkeypatch):
    """Only on Linux is the system's store a file."""
    paths = ssl.get_default_verify_paths()._replace(openssl_cafile=str(file))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)


@pytest.fixture
def proxy(tmp_path, monkeypatch):
    """With none of this machine's own network settings."""
    trustme.CA().cert_pem.write_to_path(tmp_path / "system.pem")
    set_system_authorities(tmp_path / "system.pem", monkeypatch)
    with mock.patch.dict(os.environ), InspectingProxy(tmp_path / "company.pem") as server:
        for name in list(os.environ):
            if name.upper() in CA_VARIABLES + PROXY_VARIABLES or name.startswith("HF_"):
                del os.environ[name]
        network._context_with.cache_clear()
        yield server
        network._context_with.cache_clear()


@pytest.fixture
def dotenv(tmp_path):
    def write(**settings):
        (tmp_path / ".env").write_text("".join(f"{k}='{v}'\n" for k, v in settings.items()))
        return tmp_path / ".env"

    return write


@pytest.fixture
def services(proxy, empty_demo, model, monkeypatch):
    monkeypatch.setattr("demo.application._OWN_HOST", re.compile(r"instance\.localhost"))
    with OutsideServices() as outside:
        urls = {"instance": empty_demo.url, "model": model.url}
        urls |= dict.fromkeys(("wikipedia", "confluence", "search"), outside.url)
        proxy.routes = {f"{name}.localhost": urlsplit(url).port for name, url in urls.items()}
        yield


def test_every_client_takes_the_proxy_and_the_authority_from_dotenv(proxy, services, dotenv):
    env = load_environment(dotenv(HTTPS_PROXY=proxy.url, SSL_CERT_FILE=proxy.ca_file)) | SERVICES

    for name, request in CLIENTS.items():
        assert request(env), name
    assert web_search.search(
        "https://search.localhost/html/", web_search.WebQuery(query="dock")
    ).sources

    assert set(proxy.tunnels) == set(proxy.routes)


def test_an_unknown_authority_is_refused_with_the_way_out(proxy, services, dotenv, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    env = load_environment(dotenv(HTTPS_PROXY=proxy.url)) | SERVICES

    for name, request in CLIENTS.items():
        with pytest.raises(DeskhandError, match=r"trusted.*certificate authority") as raised:
            request(env)
        assert "hunter2" not in str(raised.value), name
    with pytest.raises(Unavailable):  # Not an unknown outcome: nothing was sent.
        ServiceNow(InstanceSettings.read(env)).create("incident", {"short_description": "Dock"})


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the system's store is no file.")
def test_the_systems_own_authorities_need_no_setting(proxy, services, dotenv, monkeypatch):
    set_system_authorities(proxy.ca_file, monkeypatch)
    env = load_environment(dotenv(https_proxy=proxy.url)) | SERVICES

    for name, request in CLIENTS.items():
        assert request(env), name


def test_this_machine_is_reached_directly(proxy, dotenv, model, empty_demo_file, tmp_path):
    settings = {"HTTPS_PROXY": proxy.url, "HTTP_PROXY": proxy.url, "SSL_CERT_FILE": proxy.ca_file}
    env = load_environment(dotenv(**settings)) | ACCOUNT | model.env
    (copy := tmp_path / "tls.sqlite").write_bytes(empty_demo_file.read_bytes())

    with DemoInstance(copy, ssl_context=proxy.tls_for("127.0.0.1")) as instance:
        assert CLIENTS["ServiceNow"](env | {"SERVICENOW_INSTANCE_URL": instance.url})
    assert CLIENTS["chat"](env) == "A scripted reply."
    assert proxy.tunnels == []


def test_the_environment_wins_over_dotenv_and_exceptions_hold(proxy, dotenv):
    os.environ["HTTPS_PROXY"] = "first.localhost:1"
    load_environment(dotenv(https_proxy=proxy.url, NO_PROXY="corp.localhost", OTHER_SECRET="x"))

    assert network.proxy_for("https://model.localhost/v1") == "http://first.localhost:1"
    assert network.proxy_for("https://wiki.corp.localhost") is None
    assert "OTHER_SECRET" not in os.environ


def test_a_file_that_holds_no_certificate_is_named(proxy, services, dotenv):
    env = load_environment(dotenv(HTTPS_PROXY=proxy.url, SSL_CERT_FILE=__file__)) | SERVICES
    for name in ("ServiceNow", "Wikipedia", "chat"):
        with pytest.raises(SettingsError, match="SSL_CERT_FILE names"):
            CLIENTS[name](env)


class Hub(QuietHandler):
    def do_GET(self):
        self.server.tokens.add(self.headers["Authorization"])
        files = [{"type": "file", "path": "config.json", "size": 2, "oid": "0"}]
        data = json.dumps(files if "/api/" in self.path else {}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("ETag", "b" * 40)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(data)

    do_HEAD = do_GET


DOWNLOAD = """
from services.settings import load_environment
load_environment()
from services.models.local.hub import fetch, hub
assert hub.constants.ENDPOINT == "https://mirror.localhost"
print(fetch("desk/tiny", list, lambda folder: True))
"""


def test_a_download_follows_hugging_faces_settings_in_dotenv(proxy, dotenv, tmp_path):
    """In a new process, as the client reads its settings only once."""
    mirror = LoopbackServer(Hub)
    mirror.tokens, proxy.routes["mirror.localhost"] = set(), mirror.server_port
    hub = {"HF_ENDPOINT": "https://mirror.localhost", "HF_TOKEN": "hf_x", "HF_HOME": tmp_path}
    dotenv(HTTPS_PROXY=proxy.url, REQUESTS_CA_BUNDLE=proxy.ca_file, **hub)
    env = os.environ | {"PYTHONPATH": str(APP_FOLDER)}
    with mirror:
        folder = subprocess.check_output([sys.executable, "-c", DOWNLOAD], cwd=tmp_path, env=env)

    assert folder.decode().startswith(str(tmp_path / "hub"))
    assert (mirror.tokens, set(proxy.tunnels)) == ({"Bearer hf_x"}, {"mirror.localhost"})
