"""The scripted embeddings know no meaning, so the remarks here are close to the examples."""

import pytest

from demo.accounts import ANALYST, SENIOR
from services.errors import DeskhandError
from services.tickets.screening.clauses import without_remarks
from services.tickets.screening.findings import Finding
from services.tickets.screening.screen import screen_for
from services.tickets.screening.strangers import strangers_in

PEOPLE = ("Sam Okafor", "Sam Verhoeven", "Priya Nair", "Will Page", "Mark Dunn", "May Lee")
NOT_REMARKS = ("secret", "name", "contact", "device")


@pytest.fixture
def demo(empty_demo):
    return empty_demo


@pytest.fixture
def record(demo, desk):
    rows = [
        dict(zip(("first_name", "last_name"), name.split(), strict=True))
        | {"name": name, "user_name": name.lower().replace(" ", ".")}
        for name in (*PEOPLE, "Grace Mbeki", "Tomás Ribeiro", "Service Desk")
    ]
    caller = demo.insert("sys_user", rows)[0]["sys_id"]
    demo.insert("cmdb_ci", [{"name": "LT-7003", "assigned_to": caller}])
    number = demo.insert("incident", [{"short_description": "VPN", "caller_id": caller}])[0][
        "number"
    ]
    note = "Temp password: marigold. Her manager Ottilie Brandt agreed."
    demo.update("incident", number, {"work_notes": note}, by=SENIOR)
    return desk.servicenow.get("incident", number)


FOR_THE_CALLER = {
    f"Hi Sam,\n\nIt works.\n\nRegards,\n{ANALYST.name}": None,
    "Sign in with marigold today.": "Sign in with (withheld) today.",
    "Priya Nair reset it.": "A colleague reset it.",
    "I spoke to priya, then tomás fixed it.": "I spoke to a colleague, then a colleague fixed it.",
    "Omar's fix held, and Haddad agrees.": "A colleague's fix held, and a colleague agrees.",
    "Sam Verhoeven had it too, Sam.": "A colleague had it too, Sam.",
    "We asked Priya, Tomás and Grace.": "We asked colleagues.",
    "We told his manager Jo Bloggs, and Jo agreed.": "We told his manager, and a colleague agreed.",
    "Your manager (Jo Bloggs) knows.": "Your manager knows.",
    "Ottilie will sign it.": "A colleague will sign it.",
    "Ask Mr Page or Dr. Quill.": "Ask a colleague or a colleague.",
    "Will replaced it.\n2. Mark from Network checked.": (
        "A colleague replaced it.\n2. A colleague from Network checked."
    ),
    "I asked Mark to call.": "I asked a colleague to call.",
    "Will you mark it? Mark the mail as junk, or click Mark as read. May I call in May?": None,
    "Grace period ends 3 May. Press Page Down, or ring the Service Desk.": None,
    "Open Task Manager Details. A password manager Bitwarden is fine.": None,
    "Reset by priya.nair on LT-7003.": "Reset by a colleague on LT-7003.",
    "Mail priya.nair@example.com, not sam.okafor@example.com.": (
        "Mail (an email address), not sam.okafor@example.com."
    ),
    "Priya a remplacé le câble et vous pouvez tester.": (
        "Un collègue a remplacé le câble et vous pouvez tester."
    ),
}
FOR_ANYONE = {
    "The range (172.116.50.0/24) overlaps with 192.168.150.117.": None,
    "INC0012345 ran 2026-03-02 09:15 to 11:40 CET after CHG0030022, and hit 1,240 users.": None,
    f"Hi Sam,\nIt works.\n{ANALYST.name}": "Hi,\nIt works.",
    "Sam Okafor could not sign in, so Maya reset it.": (
        "The user could not sign in, so a colleague reset it."
    ),
    "Restart laptop LT-7003. LT-7003 is on prdsql01.": "Restart laptop. The device is on prdsql01.",
    "Call +44 20 7946 0958 or ext 4471 about error 0x80070005.": (
        "Call (a phone number) or (a phone number) about error 0x80070005."
    ),
    "Mail sam77@example.org or servicedesk@example.com.": (
        "Mail (an email address) or servicedesk@example.com."
    ),
    r"Empty C:\Users\sam.okafor\Temp.": r"Empty C:\Users\(name)\Temp.",
}


@pytest.mark.parametrize(("reader", "cases"), [("caller", FOR_THE_CALLER), ("anyone", FOR_ANYONE)])
def test_a_text_loses_what_its_reader_should_not_see(desk, record, reader, cases):
    screen = screen_for(desk, record, reader)
    cleaned = {text: screen.clean(text, NOT_REMARKS) for text in cases}
    assert {text: each.text if each.findings else None for text, each in cleaned.items()} == cases
    assert all(each.findings or each.text == text for text, each in cleaned.items())


def test_a_stranger_goes_however_their_name_is_built(desk, model):
    text = "Then Anne-Marie told O'Brien, so McKay let Joost van Dam fix SharePoint."
    model.script("Anne-Marie, O'Brien, McKay, Joost van Dam, SharePoint, Nobody Here")
    screen = screen_for(desk, None, "caller")
    screen.other_names = strangers_in(desk.models, text)
    assert screen.clean(text, ["name"]).text == (
        "Then a colleague told a colleague, so a colleague let a colleague fix SharePoint."
    )


def test_each_finding_is_named_and_no_secret_is_sent_anywhere(desk, record, model):
    text = "Reset the password to Maple4417. Caller was abusive and hung up on me. Priya fixed it."
    cleaned = screen_for(desk, record, "caller").clean(text)
    assert cleaned.text == "Reset the password to (withheld). A colleague fixed it."
    assert cleaned.findings == [
        Finding("secret", "Maple4417"),
        Finding("remark", "Caller was abusive and hung up on me."),
        Finding("name", "Priya"),
    ]
    assert "Maple4417" not in " ".join(model.embedded)


def test_a_text_does_not_pass_when_the_embedding_model_fails(make_desk):
    desk = make_desk(DESKHAND_EMBEDDINGS="nobody:nothing")
    with pytest.raises(DeskhandError, match="DESKHAND_EMBEDDINGS"):
        screen_for(desk, None, "anyone").clean("He was rude.")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (
            "1. Restart.\n2. He is RUDE.\n3. Sign in.\n\n1. Wait.",
            "1. Restart.\n2. Sign in.\n\n1. Wait.",
        ),
        ("Fixed.\n\nRUDE man.\n\nBye.\nRUDE again", "Fixed.\n\nBye."),
        ("Replaced the cable, but he was RUDE. It works.", "Replaced the cable. It works."),
        ("He was RUDE so I replaced the cable.", "I replaced the cable."),
        ("Reset the token (he was RUDE) and it works.", "Reset the token and it works."),
        ("- see e.g. the log. he was RUDE. fixed", "- see e.g. the log. fixed"),
        ("  Two  spaces \r\n\n\n3. stay\n", "  Two  spaces \r\n\n\n3. stay\n"),
    ],
)
def test_the_layout_closes_up_where_a_remark_was(text, left):
    cleaned = without_remarks(text, lambda each: [float("RUDE" in it) for it in each])
    assert cleaned.text == left
    assert len(cleaned.findings) == text.count("RUDE")
