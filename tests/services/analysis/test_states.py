"""What states and other choices mean, from an instance in German and from files."""

import io
import tomllib
from pathlib import Path

import pytest

from demo.accounts import ADMIN
from services.analysis.events import AnalysisReply
from services.analysis.plan import Measure, Plan, Scope
from services.analysis.reports.overview import overview
from services.analysis.service import Analysis
from services.events import Turn
from services.servicenow import translations
from services.servicenow.filters import OneOf
from tests.support.export_files import as_csv, values

SMALL = {"DESKHAND_MODEL_SMALL": "true"}
OWN_STATES = "Number,Opened,State\n" + "".join(
    f"INC002000{n},2026-03-0{n},{state}\n"
    for n, state in enumerate(["New", "Parked", "Handed over", "Handed over", "Closed"], 1)
)


@pytest.fixture
def analysis(make_desk):
    return make_desk(**SMALL).service(Analysis)


def upload(analysis, content):
    return Scope(source=analysis.sources.upload("list.csv", io.BytesIO(content.encode())).id)


def ask(analysis, question, scope=Scope()):  # noqa: B008
    return Turn(events=list(analysis.answer(question, scope=scope))).last(AnalysisReply)


def count(analysis, what, scope=Scope()):  # noqa: B008
    reply = ask(analysis, f"How many {what}?", scope)
    assert reply.answered, reply.sentence
    return next(iter(reply.table[0].values()))


def test_an_instance_in_german_is_counted_by_stored_values(demo, make_desk):
    demo.use_language("de")
    desk = make_desk(**SMALL)
    analysis = desk.service(Analysis)
    for what, query in {
        "incidents are open": "active=true^stateNOT IN6,7,8",
        "incidents are closed": "state=7",
        "incidents are resolved": "state=6",
        "incidents are cancelled": "state=8",
        "incidents are on hold": "state=3",
        "incidents are Warten": "state=3",
        "incidents are in progress": "state=2",
        "incidents are awaiting caller": "hold_reason=1",
        "critical incidents": "priority=1",
        "incidents are P2 or higher": "priorityIN1,2",
        "incidents have high impact": "impact=1",
        "incidents came by phone": "contact_type=phone",
    }.items():
        rows = desk.servicenow.records(
            "incident", desk.servicenow.filter("incident", query), ["number"]
        )
        assert count(analysis, what) == len(list(rows)) > 0, what
    states = [row["State"] for row in ask(analysis, "Incidents by state").table]
    assert states[:3] + states[-3:] == [
        *("Neu", "In Bearbeitung", "Warten", "Gelöst", "Geschlossen", "Abgebrochen")
    ]


def test_priorities_with_no_number_in_their_labels_keep_their_rank(demo, analysis):
    for row in demo.rows("sys_choice", "element=priority"):
        demo.update("sys_choice", row["sys_id"], {"label": "ZYXWV"[int(row["value"]) - 1] + "ufe"})
    table = ask(analysis, "Incidents by priority").table
    assert [row["Priority"][0] for row in table] == list("ZYXWV")
    assert count(analysis, "P2 incidents") == table[1]["Incidents"]


@pytest.mark.parametrize(
    ("headers", "states"),
    [
        ("Nummer;Status;Zuweisungsgruppe", "Neu;Warten;Gelöst;Geschlossen;Abgebrochen"),
        ("Numéro;État;Groupe d’affectation", "Nouveau;En attente;Résolu;Fermé incomplet;Annulé"),
        ("Número;Estado;Grupo de asignación", "Nuevo;En espera;Resuelto;Cerrado;Cancelado"),
        ("NUMERO;Status;Grupo de atribuição", "Novo(a);Em Espera;Resolvido;Encerrado;Cancelado"),
        ("Numero;Stato;Gruppo di assegnazione", "Nuovo;In attesa;Risolto;Chiuso;Annullato"),
        ("Nummer;Status;Toewijzingsgroep", "Nieuw;In de wacht;Opgelost;Gesloten;Geannuleerd"),
        ("番号;ステータス;アサイン先グループ", "新規;保留中;解決済み;クローズ (完了);キャンセル"),
    ],
)
def test_a_file_is_read_in_each_main_language(analysis, headers, states):
    rows = [f"INC002000{n};{state};Desk" for n, state in enumerate(states.split(";"))]
    scope = upload(analysis, "\n".join(["Export", headers, *rows, ""]))
    found = [count(analysis, f"are {s}", scope) for s in ("open", "on hold", "closed", "cancelled")]
    assert found == [2, 1, 1, 1]
    own_name = headers.split(";")[-1]
    expected = [{"Assignment group": "Desk", "Incidents": 5}]
    assert ask(analysis, f"Incidents by {own_name}", scope).table == expected
    assert analysis.run(Plan(groups=[own_name]), scope).table == expected


def test_no_label_has_two_meanings():
    tables = tomllib.loads(Path(translations.__file__).with_suffix(".toml").read_text("utf-8"))
    for section, read in (
        ("states", translations.state_meaning),
        ("headers", translations.translated_field),
    ):
        for table in tables[section].values():
            assert all(read(label) == name for name in table for label in table[name]), table


def test_a_table_that_is_not_a_desks_keeps_its_headers():
    assert values("Número,Estado,Categoría\n1,Jalisco,Ropa\n", "Estado") == ["Jalisco"]
    assert values("Number,Status\nINC0020001,New\n", "Status") == ["New"]


def test_catalog_tasks_are_tasks_and_every_closed_state_is_closed(analysis):
    states = ["Closed Complete", "Closed Incomplete", "Closed Skipped", "Pending", "Open"]
    rows = [[f"SCTASK002000{n}", state] for n, state in enumerate(states)]
    scope = upload(analysis, as_csv([["number", "state"], *rows]))
    assert ask(analysis, "How many are closed?", scope).sentence.startswith("There are 3 tasks")
    assert [count(analysis, f"tasks are {s}", scope) for s in ("open", "not closed")] == [2, 2]


def test_a_state_code_gets_the_label_of_its_own_table_or_none():
    numbers = ["INC0020001", "SCTASK0020001", "CHG0020001", "CTASK0020001", "CS0020001"]
    content = as_csv([["number", "sys_id", "state"], *([number, "a", "3"] for number in numbers)])
    assert values(content, "state") == ["On Hold", "Closed Complete", "Closed", "Closed", "3"]
    unload = "<unload><{0}><number>X0020001</number><state>3</state></{0}></unload>".format
    assert values(unload("sc_task"), "state") == ["Closed Complete"]
    assert values(unload("sn_customerservice_case"), "state") == ["3"]


def test_unknown_states_are_asked_about_once_and_only_where_they_matter(analysis, make_desk):
    scope = upload(analysis, OWN_STATES)
    for question in ("How many are open?", "How many are closed?", "Median age"):
        reply = ask(analysis, question, scope)
        assert not reply.answered
        assert "“Handed over” and “Parked”" in reply.sentence
    assert len(ask(analysis, "Incidents by state", scope).table) == 4

    dataset = analysis.sources.dataset(scope.source)
    analysis.sources.explain_states(dataset, {"Parked": "open", "Handed over": "closed"})
    analysis.choose_scope(scope)

    later = make_desk(**SMALL).service(Analysis)
    for each, source in ((analysis, scope), (later, upload(later, OWN_STATES.upper()))):
        assert [count(each, f"are {state}", source) for state in ("open", "closed")] == [2, 3]
    assert later.chosen_scope == scope
    stranger = make_desk(ADMIN, **SMALL).service(Analysis)
    assert not ask(stranger, "How many are open?", upload(stranger, OWN_STATES)).answered


def test_the_overview_shows_no_backlog_that_rests_on_a_guess(analysis):
    scope = upload(
        analysis, "Opened,Closed,State\n2026-03-01,,Parked\n2026-03-02,2026-03-03,Closed\n"
    )
    found = overview(analysis.sources.dataset(scope.source), scope)
    assert [headline.name for headline in found.headlines] == ["Opened"]


def test_a_count_of_open_tickets_says_how_many_have_no_state(analysis):
    scope = upload(analysis, "number,state\nINC0020001,nan\nINC0020002,Closed\n")
    reply = ask(analysis, "How many are open?", scope)
    assert (reply.rows_used, reply.notes) == (1, ["1 incident has no state: counted as open."])


def test_the_answer_for_a_code_holds_only_for_that_kind_of_ticket(analysis):
    cases, others = (upload(analysis, f"number,state\n{p}0020001,10\n") for p in ("CS", "HRC"))
    analysis.sources.explain_states(analysis.sources.dataset(cases.source), {"10": "open"})
    assert count(analysis, "are open", cases) == 1
    assert not ask(analysis, "How many are open?", others).answered


def test_the_command_names_the_states_and_takes_the_answer(cli, tmp_path):
    (file := tmp_path / "list.csv").write_text(OWN_STATES)

    def run(*options):
        return cli("analyze", "--plan", "--file", file, *options, "How many are open?")

    assert '--state "Handed over=closed"' in run().out
    assert "no state “Packed”" in run("--state", "Packed=open").err
    assert "open, resolved, closed or cancelled" in run("--state", "Parked=maybe").err
    assert "whether “Parked” means" in run("--state", "handed over=Resolved").out
    assert "There are 2 incidents" in run("--state", "Parked=open").out
    assert "There are 2 incidents" in run().out


def test_markers_of_an_empty_cell_are_nobody_but_nan_is_somebody(analysis):
    names = ["nan", "NaN", "None", "null", "#N/A", "<NA>", "N/A", "Nan", "Nan Li"]
    for header in ("assigned_to", "Assignee"):
        rows = [[f"INC002000{n}", name] for n, name in enumerate(names)]
        scope = upload(analysis, as_csv([["number", header], *rows]))
        assert count(analysis, "are unassigned", scope) == 7
        assert count(analysis, "are assigned to Nan", scope) == 1


def test_spellings_of_a_value_are_one_group_but_those_of_an_id_are_not(analysis):
    rows = [
        ["STORAGE", "aB"],
        ["Storage", "Ab"],
        ["storage", "ab"],
        ["Büro  1", "x"],
        ["BU\u0308RO 1", "x"],
    ]
    scope = upload(analysis, as_csv([["Category", "Account ID"], *rows]))
    reply = ask(analysis, "Count by category", scope)
    assert [tuple(row.values()) for row in reply.table] == [("Storage", 3), ("Büro  1", 2)]
    assert "“STORAGE” counts as “Storage”" in reply.notes[-1]
    pinned = Plan(filters=[OneOf(field="category", values=["STORAGE"])])
    assert analysis.run(pinned, scope).rows_used == 3
    ids = Plan(measure=Measure(kind="distinct", field="Account ID"))
    assert list(analysis.run(ids, scope).table[0].values()) == [4]


def test_spellings_of_a_choice_on_an_instance_are_one_group(demo, analysis):
    demo.insert("incident", [{"category": "HARDWARE"}])
    labels = [row["Category"] for row in ask(analysis, "Incidents by category").table]
    assert [label for label in labels if label.lower() == "hardware"] == ["Hardware"]


def test_affected_ci_is_the_configuration_item(analysis):
    scope = upload(analysis, "Number,Affected CI\nINC1,Mail\nINC2,Mail\nINC3,Spare CI\nINC4,CI 2\n")
    assert ask(analysis, "Which CI has the most incidents?", scope).sentence.startswith("Mail (2)")


@pytest.mark.parametrize(("items", "end"), [("AABCD", "C (1) and others."), ("AAABBCCD", "C (2).")])
def test_a_sentence_that_stops_in_a_tie_says_so(analysis, items, end):
    rows = "".join(f"INC{at},Server {item}\n" for at, item in enumerate(items))
    scope = upload(analysis, f"Number,Affected CI\n{rows}")
    assert ask(analysis, "Which CI has the most incidents?", scope).sentence.endswith(end)
