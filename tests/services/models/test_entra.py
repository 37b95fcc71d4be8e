"""Entra sign-in through azure-identity, against stand-ins on loopback. No test leaves it."""

import json
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest
import trustme

from services.errors import SettingsError
from services.models.errors import ModelError
from services.models.models import Models
from tests.support.model_wire import Wire

SECRET, TOKEN = "app-secret-0123", "entra-token-4567"


class Authority(BaseHTTPRequestHandler):
    """OpenID discovery and the client credentials grant."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        tenant = f"{self.server.url}/contoso"
        endpoints = {
            "issuer": f"{tenant}/v2.0",
            "authorization_endpoint": f"{tenant}/oauth2/v2.0/authorize",
            "token_endpoint": f"{tenant}/oauth2/v2.0/token",
        }
        self._json(200, endpoints)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.grants.append(form)
        if form["client_secret"] == SECRET:
            token = {"token_type": "Bearer", "access_token": TOKEN, "expires_in": 3600}
            return self._json(200, token)
        reason = f"AADSTS7000215: Invalid client secret {form['client_secret']} provided."
        self._json(401, {"error": "invalid_client", "error_description": reason})

    def _json(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def grants(monkeypatch, tmp_path):
    issuer, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert("127.0.0.1").configure_cert(tls)
    issuer.cert_pem.write_to_path(tmp_path / "ca.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), Authority) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url, server.grants = f"https://127.0.0.1:{server.server_port}", []
        monkeypatch.setenv("AZURE_AUTHORITY_HOST", server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        monkeypatch.delenv("AZURE_REGIONAL_AUTHORITY_NAME", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.grants
        server.shutdown()


@pytest.fixture
def wire():
    with Wire() as server:
        server.key = TOKEN
        yield server


@pytest.fixture
def env(wire, monkeypatch):
    # The whole default chain would probe the cloud's metadata address.
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "AzureCliCredential")
    return {
        "DESKHAND_MODEL": "azure:desk",
        "AZURE_OPENAI_ENDPOINT": wire.url,
        "DESKHAND_AZURE_AUTH": "entra",
    }


def as_app(secret):
    return {"AZURE_TENANT_ID": "contoso", "AZURE_CLIENT_ID": "app-1", "AZURE_CLIENT_SECRET": secret}


def test_an_app_signs_in_once_and_sends_its_token(env, wire, grants):
    models = Models(env | as_app(SECRET))

    assert [models.chat().invoke("Hi").text for _ in range(2)] == ["Hello.", "Hello."]

    (grant,) = grants
    assert (grant["grant_type"], grant["client_id"]) == ("client_credentials", "app-1")
    assert grant["scope"] == "https://cognitiveservices.azure.com/.default"
    assert wire.paths == ["/openai/v1/responses"] * 2


def test_a_wrong_secret_gives_entras_reason_and_is_not_repeated(env, grants):
    with pytest.raises(ModelError, match=r"AADSTS7000215.*AZURE_CLIENT_SECRET") as raised:
        Models(env | as_app("stale-secret")).chat().invoke("Hi")
    assert "stale-secret" not in str(raised.value)


def test_a_token_that_azure_refuses_names_the_role(env, wire, grants):
    wire.key = "another"
    with pytest.raises(ModelError, match="Cognitive Services OpenAI User") as raised:
        Models(env | as_app(SECRET)).chat().invoke("Hi")
    assert TOKEN not in str(raised.value)


def test_a_secret_needs_its_tenant_and_client(env):
    with pytest.raises(SettingsError, match="AZURE_TENANT_ID and AZURE_CLIENT_ID"):
        Models(env | {"AZURE_CLIENT_SECRET": SECRET}).chat()


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-in for az is a shell script.")
def test_with_no_secret_the_machines_own_sign_in_is_used(env, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ModelError, match="az login"):
        Models(env).chat().invoke("Hi")

    answer = json.dumps({"accessToken": TOKEN, "expires_on": 4_000_000_000})
    (tmp_path / "az").write_text(f"#!/bin/sh\necho '{answer}'\n")
    (tmp_path / "az").chmod(0o755)
    assert Models(env).chat().invoke("Hi").text == "Hello."
