"""The bar on top of Analyze: the data, its period and groups, uploads and the code agent."""

import streamlit as st
from streamlit.typing import UploadedFile

from components.shared.dialogs import close_dialog, dialog, dialog_button
from components.shared.safe_text import label
from components.shared.status import draw_retry, poll_progress, showing_errors
from services.analysis.dataset import Dataset
from services.analysis.plan import Scope
from services.analysis.reports.overview import overview
from services.analysis.scope import has_all_in_scope, rows_in_scope
from services.analysis.service import Analysis
from services.desk import Desk
from services.exports.errors import AmbiguousDates, DateOrder
from services.exports.limits import FILE_TYPES, MAX_MEGABYTES
from services.text.periods import Calendar, Period, Recent

PERIODS: dict[str, Period | None] = {
    "All time": None,
    "Last 7 days": Recent(unit="day", count=7),
    "Last 30 days": Recent(unit="day", count=30),
    "Last 90 days": Recent(unit="day", count=90),
    "This week": Calendar(unit="week"),
    "Last week": Calendar(unit="week", ago=1),
    "This month": Calendar(unit="month"),
    "Last month": Calendar(unit="month", ago=1),
    "This quarter": Calendar(unit="quarter"),
    "Last quarter": Calendar(unit="quarter", ago=1),
    "This year": Calendar(unit="year"),
}
CODE_AGENT_HELP = (
    "On: the model writes pandas code, which runs in a confined process. "
    "Off: the question becomes a checked plan, which is safer with a small model."
)


def draw_toolbar(desk: Desk) -> tuple[Scope, Dataset | None]:
    """The dataset is None until the first sync has brought some incidents."""
    analysis = desk.service(Analysis)
    scope, sources, live = analysis.chosen_scope, analysis.sources, analysis.sources.live
    if not scope.source:
        live.refresh_if_stale()
    reach = None if scope.source else live.reach
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Analyze", anchor=False, width="content")
        names = {"": sources.name_of("")}
        _draw_source(analysis, scope, names | {u.id: u.name for u in sources.uploads.all()})
        choices = st.container(horizontal=True)
        _draw_upload_button(analysis)
    dataset = sources.dataset(scope.source, fresh=False) if scope.source or reach else None
    if dataset:
        with choices:
            _draw_period_and_groups(analysis, scope, dataset)
    with st.container():
        if not scope.source and live.refresh.running:
            # A stage of the sync draws the page again only if it can fill a tile.
            tiles = dataset and overview(dataset, scope)
            has_gaps = not tiles or bool(tiles.missing)
            poll_progress(
                lambda: live.refresh.running and not (has_gaps and live.reach != reach),
                lambda: live.refresh.progress,
                "Reading the incidents",
            )
        elif not scope.source and live.refresh.error:
            draw_retry(live.refresh.error, live.refresh.start)
    return scope, dataset


def draw_row_count(analysis: Analysis, scope: Scope, dataset: Dataset) -> None:
    is_part = (scope.period or scope.groups) and has_all_in_scope(dataset, scope)
    part = f"{rows_in_scope(dataset, scope):,} of " if is_part else ""
    st.caption(label(part + dataset.basis), width="content")
    if not scope.source:
        start = analysis.sources.live.refresh.start
        st.button("Refresh", icon=":material/refresh:", type="tertiary", on_click=start)


def _draw_source(analysis: Analysis, scope: Scope, names: dict[str, str]) -> None:
    # Each widget is set from the saved scope, which another tab or an upload may have changed.
    st.session_state["analysis-source"] = scope.source
    st.selectbox(
        "Data",
        list(names),
        format_func=names.__getitem__,
        key="analysis-source",
        label_visibility="collapsed",
        width=200,
        on_change=lambda: analysis.choose_scope(Scope(source=st.session_state["analysis-source"])),
    )


def _draw_period_and_groups(analysis: Analysis, scope: Scope, dataset: Dataset) -> None:
    def choose() -> None:
        period, groups = st.session_state["analysis-period"], st.session_state["analysis-groups"]
        analysis.choose_scope(Scope(source=scope.source, period=PERIODS[period], groups=groups))

    name = next((name for name, period in PERIODS.items() if period == scope.period), "All time")
    st.session_state.update({"analysis-period": name, "analysis-groups": scope.groups})
    st.selectbox(
        "Period",
        list(PERIODS),
        key="analysis-period",
        label_visibility="collapsed",
        width=150,
        disabled=not dataset.main_time,
        on_change=choose,
    )
    group = dataset.roles.get("assignment_group")
    st.multiselect(
        "Groups",
        sorted({*(dataset.values(group) if group else []), *scope.groups}),
        key="analysis-groups",
        label_visibility="collapsed",
        placeholder="All groups",
        disabled=not group,
        on_change=choose,
    )


def draw_code_agent_toggle(analysis: Analysis) -> bool:
    if reason := analysis.why_no_code:
        st.caption(label(f"The code agent is off. {reason}"), width="content")
        return False
    return st.toggle(
        "Code agent",
        analysis.prefers_code,
        key="use-code",
        help=CODE_AGENT_HELP,
        persist_state="session",
    )


def _draw_upload_button(analysis: Analysis) -> None:
    if dialog_button("Upload", "open-upload", icon=":material/upload_file:"):
        _upload_dialog(analysis)


@dialog("Analyze a file")
def _upload_dialog(analysis: Analysis) -> None:
    file = st.file_uploader(
        "A ServiceNow export, or any other table. Only you can see it.",
        type=FILE_TYPES,
        max_upload_size=MAX_MEGABYTES,
    )
    with showing_errors():
        if file:
            _upload(analysis, file)
    for upload in analysis.sources.uploads.all():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(label(upload.name), width="stretch")
            if st.button(
                "Remove", key=f"remove-{upload.id}", icon=":material/delete:", type="tertiary"
            ):
                analysis.sources.remove(upload)
                close_dialog()
                st.rerun()


def _upload(analysis: Analysis, file: UploadedFile) -> None:
    key = f"date-order-{file.file_id}"
    order: DateOrder | None = st.session_state.get(key)
    try:
        with st.spinner("Reading the file"):
            file.seek(0)
            upload = analysis.sources.upload(file.name, file, order)
            # In here, since closing the dialog meanwhile ends this run as the spinner goes.
            analysis.choose_scope(Scope(source=upload.id))
    except AmbiguousDates as error:
        st.info(label(error.cause), icon=":material/event:")
        with st.container(horizontal=True):
            for option, reading in error.readings.items():
                st.button(label(reading), on_click=st.session_state.update, args=({key: option},))
        return
    close_dialog()
    st.rerun()
