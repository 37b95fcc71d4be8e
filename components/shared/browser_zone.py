"""The time zone of a page that must not wait for ServiceNow to give the user's own."""

from zoneinfo import ZoneInfo

import streamlit as st

from services.desk import Desk
from services.servicenow.settings import zone_named


def browser_zone(desk: Desk) -> ZoneInfo:
    return zone_named(st.context.timezone or "") or desk.installation.instance.default_zone
