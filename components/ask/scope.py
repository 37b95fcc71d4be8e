"""The choice of what Ask searches."""

import streamlit as st

from components.shared.dialogs import close_dialog, dialog, dialog_button
from components.shared.safe_text import label
from components.shared.status import showing_errors
from services.desk import Desk
from services.knowledge.scope import ARTICLES, USUAL_FIELDS, KnowledgeScope, field_names
from services.knowledge.service import Knowledge

TABLE_NAMES = {
    ARTICLES: "Articles",
    "incident": "Incidents",
    "problem": "Problems",
    "change_request": "Changes",
}


def draw_scope(desk: Desk) -> KnowledgeScope:
    knowledge = desk.service(Knowledge)
    scope = knowledge.chosen_scope
    if dialog_button(
        label(f"Searching: {_name(scope)}"),
        "scope",
        on_open=lambda: st.session_state.pop("scope-bases", None),
        icon=":material/filter_list:",
    ):
        _choose(knowledge, scope)
    return scope


def _name(scope: KnowledgeScope) -> str:
    name = ", ".join(scope.bases) or f"all {TABLE_NAMES[scope.table].lower()}"
    return f"{name.removeprefix('all ')}, filtered" if scope.filter else name


@dialog("What to search")
def _choose(knowledge: Knowledge, scope: KnowledgeScope) -> None:
    table = st.segmented_control(
        "Table",
        list(TABLE_NAMES),
        default=scope.table,
        format_func=TABLE_NAMES.__getitem__,
        required=True,
    )
    current = scope if table == scope.table else KnowledgeScope(table=table)
    with showing_errors():
        bases, fields = [], ""
        if current.is_articles:
            if "scope-bases" not in st.session_state:
                st.session_state["scope-bases"] = knowledge.overview().bases
            known = st.session_state["scope-bases"]
            chosen = [base for base in current.bases if base in known]
            bases = st.multiselect("Knowledge bases", known, chosen, placeholder="All of them")
        else:
            fields = st.text_input(
                "Fields to read", ", ".join(current.fields or USUAL_FIELDS[table])
            )
        encoded = st.text_input(
            "Filter",
            current.filter,
            placeholder="language=en" if current.is_articles else "active=false^priority<=3",
            help="An encoded query. In a ServiceNow list, right-click the breadcrumb to copy one.",
        )
        if st.button("Apply", type="primary"):
            knowledge.choose_scope(
                KnowledgeScope(
                    table=table,
                    filter=encoded.strip(),
                    fields=field_names(fields),
                    bases=tuple(bases),
                )
            )
            close_dialog()
            st.rerun()
