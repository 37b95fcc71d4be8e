import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.text.redaction import anonymised, redact


@pytest.mark.parametrize(
    "private",
    [
        "jo.bloggs@corp.example",
        "INC0010001",
        "KB0010020",
        "10.20.30.40:8443",
        "fe80::1c2b:3aff",
        "00:1A:2B:3C:4D:5E",
        "mail.corp.internal",
        "https://intranet/hr?id=4",
        r"\\files01\finance",
        r"CORP\jbloggs",
        r"C:\Users\jbloggs\Desktop",
        "lon-prn-02",
        "DESKTOP-4F7K2",
        "prdsql01",
        "FILESRV",
        "sql-prod",
        "password: Hunter2!",
        "+44 20 7946 0958",
        "(555) 010-4477",
        "221B Baker Street",
        "12 elm road",
        "Hauptstraße 5",
        "SW1A 2AA",
        "Dr. Okafor",
        "customer Ines Duarte",
        "Ines Duarte's",
    ],
)
def test_private_details_are_taken_out(private):
    result = redact(f"Outlook crashes {private} after update")
    assert result.text == "Outlook crashes after update"
    assert result.removed


@pytest.mark.parametrize(
    "query",
    [
        "Outlook error 0x800CCC0E after KB5034441",
        "password reset fails in multi-device set-up",
        "ORA-01555 snapshot too old",
        "CVE-2024-3094 Windows 11 23H2",
        "outlook.exe java.lang.NullPointerException",
        "Microsoft Teams error E102 on Wi-Fi at 09:30",
        "C++ redistributable 14.38 / Office365",
    ],
)
def test_what_a_search_needs_is_kept(query):
    assert redact(query).text == query


def test_known_people_and_machines_go_in_any_case():
    result = redact(
        "VPN drops on Bastion for ines duarte", names=["Ines Duarte"], hosts=["bastion"]
    )
    assert result.text == "VPN drops"


@given(st.emails(), st.ip_addresses(), st.sampled_from([" ", ", ", " (", "\n"]))
def test_no_email_or_network_address_survives(email, address, gap):
    assert (
        redact(f"mail fails{gap}{email} {address} today").text.replace(",", "")
        == "mail fails today"
    )


def test_an_article_keeps_its_layout_but_no_person():
    text = "Symptoms\n\nInes cannot print. Mail ines@corp.example"
    assert anonymised(text, ["Ines Duarte"]) == (
        "Symptoms\n\n(name) cannot print. Mail (an email address)"
    )
