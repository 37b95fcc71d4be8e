"""The app: page config, sign-in and navigation. Run it with `streamlit run st_app.py`."""

import streamlit as st

from components.shared.navigation import draw_navigation
from components.shared.status import draw_error
from services.memory import use_system_allocator
from services.pages_first import drawing_page
from services.settings import APP_FOLDER, switch_off_telemetry
from services.upkeep.warmup import prepare_models
from web.site import Site

LOOK = APP_FOLDER / "components"

switch_off_telemetry()
use_system_allocator()
site = Site()


@drawing_page()
def draw() -> None:
    st.set_page_config(
        page_title="Deskhand",
        page_icon=str(LOOK / "icon.svg"),
        layout="wide",
        initial_sidebar_state=250,
    )
    st.logo(str(LOOK / "logo.svg"), size="large")
    st.html(LOOK / "style.css")
    site.watch_session()
    desk = site.desk_for(st.context.cookies)
    draw_navigation(desk)
    if not desk.models.error:
        prepare_models(desk)  # With sign-in, no desk may have existed at start-up.


# Given a function, Streamlit ignores the pages/ folder, so no deep link can go round `draw`.
app = st.App(
    draw,
    routes=site.routes,
    middleware=site.middleware,
    lifespan=site.lifespan,
    on_script_error=draw_error,
)
