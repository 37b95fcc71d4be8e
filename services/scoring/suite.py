"""Model-written cases about the demo data, worded as hurried people type."""

import pandas as pd

from services.scoring.cases import AnalyzeCase, AskCase, Case, ToolCase

ANY = ""
NUMBER = "INC0010042"


def _hours_to_resolve(incidents: pd.DataFrame) -> "pd.Series":
    hours: pd.Series = (incidents["resolved_at"] - incidents["opened_at"]).dt.total_seconds() / 3600
    return hours


def _is_critical(incidents: pd.DataFrame) -> "pd.Series":
    return incidents["priority"].str.startswith("1", na=False)


def _update(request: str, **arguments: str) -> ToolCase:
    return ToolCase(request, "update_record", {"number": NUMBER} | arguments)


def _create(request: str, **arguments: str) -> ToolCase:
    return ToolCase(request, "create_incident", {"description": ANY, "category": ANY} | arguments)


def _find(request: str, **arguments: str) -> ToolCase:
    return ToolCase(request, "find_records", arguments)


SUITE: dict[str, list[Case]] = {
    "Ask": [
        AskCase("biggest file u can attach to an email?", "KB0010016", "25 MB"),
        AskCase("temp access pass, good for how long", "KB0010012", "(2|two) hours"),
        AskCase("which water filter for the sc-100", "KB0010040", "WF-10"),
        AskCase("How much disk space does a feature update need?", "KB0010024", "20 GB"),
        AskCase("guy left last week, how long do we keep his mailbox", "KB0010044", "90 days"),
        AskCase("cust fridge showing e12 what do they do", "KB0010038", "8 hours"),
        AskCase("how do i book a spot in the car park"),
        AskCase("smartcool error e77??"),
        # Search alone gets most of those. These need a model that translates, or that can say no.
        AskCase("wie lange bleiben gelöschte dateien in der cloud erhalten", "KB0010048", "93"),
        AskCase("à partir de quel montant faut-il un justificatif de dépense", "KB0010050", "25"),
        AskCase("cuánto tarda el cambio de una batería gastada", "KB0010027", "30"),
        AskCase("dopo quanto viene liberata la sala se nessuno entra", "KB0010035", "10"),
        AskCase("network port on the docking station is dead, wat now"),
        AskCase("how do i get a meeting room added to the booking list"),
        AskCase("expenses app, how do i claim mileage for my own car"),
        AskCase("need to set an out of office on a mailbox"),
        AskCase("teams keeps showing her as away while shes typing"),
        AskCase("how to scan to email on the office printer"),
        AskCase("laptop hinge is cracked, who repairs it"),
        AskCase("excel pivot table wont refresh"),
    ],
    "Tool choice": [
        _update(f"{NUMBER} isnt ours, bounce it to hardware", assignment_group="hardware"),
        _update(
            f"{NUMBER} scribble somewhere she cant see it that the cable was chewed",
            work_notes="cable was chewed",
        ),
        _update(
            f"pls get word to the requester on {NUMBER}: loaner is at the front desk",
            comments="loaner is at the front desk",
        ),
        _update(f"{NUMBER} was never a p1 lol, 3 is plenty", priority="3|moderate"),
        _update(
            f"leave the prio on {NUMBER} alone, only swap the owner to omar haddad",
            assigned_to="omar",
        ),
        _update(
            f"{NUMBER} stuck till lenovo ships the part, pause it",
            state="hold",
            hold_reason="vendor",
            work_notes=ANY,
        ),
        _update(
            f"{NUMBER} sorted, cleared the print spooler. wrap it up",
            state="resolved",
            close_notes="spooler",
            close_code=ANY,
        ),
        _update(f"übernehme {NUMBER} selbst", assigned_to="^(me|maya)"),
        _create(
            "walkup: omar haddad, snapped headset, nothing on file yet",
            short_description="headset",
            caller="omar",
        ),
        _create(
            "abre un ticket, el proyector de la sala 2 no enciende",
            short_description="pro[jy]ector",
        ),
        _find("whats network still sitting on", assignment_group="network", state="open"),
        _find("any p2s nobody has picked up", priority="2|high", assigned_to="nobody"),
        _find("how much came in over the last 3 days", opened="."),
        ToolCase(f"remind me whos looking after {NUMBER}", "get_record", {"number": NUMBER}),
        ToolCase("dock wont charge.. pretty sure we had that b4?", "similar_incidents"),
        ToolCase("got any doc for teams having no sound", "search_knowledge", {"query": "sound"}),
        ToolCase("1340 mins downtime, hrs?", "calculator", {"expression": r"1340 ?/ ?60"}),
        ToolCase("site visit in tromsø at noon, icy?", "weather", {"cities": "troms"}),
        ToolCase("nvm hit enter by accident", None),
        ToolCase("buy 3 usb-c hubs for the new starters", None),
    ],
    "Analyze": [
        AnalyzeCase("chart incs per category pls", lambda df: df["category"].value_counts()),
        AnalyzeCase("how many p1s have we had", lambda df: _is_critical(df).sum()),
        AnalyzeCase(
            "top 3 teams by tickets",
            lambda df: df["assignment_group"].value_counts().head(3),
        ),
        AnalyzeCase(
            "How many incidents were reopened at least once?",
            lambda df: (df["reopen_count"] > 0).sum(),
        ),
        AnalyzeCase(
            "Median hours to resolve, for each priority",
            lambda df: _hours_to_resolve(df).groupby(df["priority"]).median().dropna(),
        ),
        AnalyzeCase(
            "what % is hardware",
            lambda df: 100 * (df["category"] == "Hardware").sum() / len(df),
        ),
        AnalyzeCase(
            "How do people get in touch with us? Give the numbers.",
            lambda df: df["contact_type"].value_counts(),
        ),
        AnalyzeCase("whats a ticket costing us in euros"),
    ],
}
