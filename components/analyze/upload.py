"""Bringing an export file to Analyze, and removing it again."""

import streamlit as st
from streamlit.typing import UploadedFile

from components.shared.problems import showing_errors
from components.shared.safe_text import label
from services.analysis.plan import Scope
from services.analysis.service import Analysis
from services.exports.errors import AmbiguousDates, DateOrder
from services.exports.limits import FILE_TYPES, MAX_MEGABYTES


def draw_upload_button(analysis: Analysis) -> None:
    if st.button("Upload", icon=":material/upload_file:", key="open-upload"):
        _files(analysis)


@st.dialog("Analyze a file")
def _files(analysis: Analysis) -> None:
    file = st.file_uploader(
        "A ServiceNow export, or any other table. Only you can see it.",
        type=FILE_TYPES,
        max_upload_size=MAX_MEGABYTES,
    )
    with showing_errors():
        if file:
            _take(analysis, file)
    for upload in analysis.sources.uploads.all():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(label(upload.name), width="stretch")
            if st.button(
                "Remove", key=f"remove-{upload.id}", icon=":material/delete:", type="tertiary"
            ):
                analysis.sources.uploads.delete(upload.id)
                st.rerun()


def _take(analysis: Analysis, file: UploadedFile) -> None:
    key = f"date-order-{file.file_id}"
    order: DateOrder | None = st.session_state.get(key)
    try:
        with st.spinner("Reading the file"):
            file.seek(0)
            upload = analysis.sources.upload(file.name, file, order)
    except AmbiguousDates as doubt:
        st.info(label(doubt.cause), icon=":material/event:")
        with st.container(horizontal=True):
            for option, reading in doubt.readings.items():
                st.button(label(reading), on_click=st.session_state.update, args=({key: option},))
        return
    analysis.choose_scope(Scope(source=upload.id))
    st.rerun()
