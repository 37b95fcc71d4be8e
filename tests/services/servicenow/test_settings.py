import pytest

from services.errors import SettingsError
from services.servicenow.settings import InstanceSettings

URL = {"SERVICENOW_INSTANCE_URL": "https://acme.example"}
USER = {"SERVICENOW_INSTANCE_USERNAME": "maya"}
PASSWORD = {"SERVICENOW_INSTANCE_PASSWORD": "hunter2"}
CLIENT = {"SERVICENOW_CLIENT_ID": "app", "SERVICENOW_CLIENT_SECRET": "hunter2"}
KEY = {"SERVICENOW_API_KEY": "hunter2"}
SIGN_IN = {"DESKHAND_SIGN_IN": "servicenow"}
ACCOUNT = URL | USER | PASSWORD


@pytest.mark.parametrize(
    ("env", "method"),
    [
        ({}, None),
        (SIGN_IN, None),
        (ACCOUNT, "password"),
        (ACCOUNT | CLIENT, "oauth_password"),
        (URL | CLIENT, "client_credentials"),
        (URL | KEY, "api_key"),
        (URL | CLIENT | SIGN_IN, None),
    ],
)
def test_the_settings_that_are_filled_choose_the_way_to_sign_in(env, method):
    settings = InstanceSettings.read(env)
    assert (settings.method, settings.has_account) == (method, method is not None)
    assert "hunter2" not in repr(settings)


@pytest.mark.parametrize(
    ("env", "named"),
    [
        (URL, "SERVICENOW_INSTANCE_USERNAME and SERVICENOW_INSTANCE_PASSWORD are missing"),
        (URL | USER, "SERVICENOW_INSTANCE_PASSWORD is missing"),
        (URL | PASSWORD, "SERVICENOW_INSTANCE_USERNAME is missing"),
        (USER | PASSWORD, "SERVICENOW_INSTANCE_URL is missing"),
        (PASSWORD, "SERVICENOW_INSTANCE_URL and SERVICENOW_INSTANCE_USERNAME are missing"),
        (KEY, "SERVICENOW_INSTANCE_URL is missing"),
        (URL | {"SERVICENOW_CLIENT_ID": "app"}, "SERVICENOW_CLIENT_SECRET is missing"),
        (URL | SIGN_IN, "SERVICENOW_CLIENT_ID and SERVICENOW_CLIENT_SECRET are missing"),
        (ACCOUNT | KEY, "not both"),
        (ACCOUNT | {"SERVICENOW_INSTANCE_URL": "http://acme.example"}, "use https"),
        (ACCOUNT | {"SERVICENOW_INSTANCE_URL": "https://me:hunter2@acme.example"}, "leave the"),
        (ACCOUNT | {"SERVICENOW_TIME_ZONE": "Mars/Base"}, "SERVICENOW_TIME_ZONE"),
        (ACCOUNT | {"SERVICENOW_CA_BUNDLE": "no-such.pem"}, "SERVICENOW_CA_BUNDLE"),
        (ACCOUNT | {"SERVICENOW_EXTRA_FIELDS": "Site name"}, "such as u_site"),
    ],
)
def test_a_half_filled_or_wrong_setting_is_named_without_its_secret(env, named):
    with pytest.raises(SettingsError, match=named) as raised:
        InstanceSettings.read(env)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("url", ["Acme.example", " https://acme.example/nav_to.do?uri=x#y "])
def test_a_pasted_address_is_cut_down_to_the_instance(url):
    settings = InstanceSettings.read(ACCOUNT | {"SERVICENOW_INSTANCE_URL": url})
    assert (settings.url, settings.key) == ("https://acme.example", "acme.example")


def test_extra_fields_belong_to_incidents_unless_a_table_is_named():
    settings = InstanceSettings.read({"SERVICENOW_EXTRA_FIELDS": "u_site, problem:u_cost"})
    assert settings.extra_fields_of("incident") == ["u_site"]
    assert settings.extra_fields_of("problem") == ["u_cost"]
