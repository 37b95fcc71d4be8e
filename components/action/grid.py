"""One page of tickets in an AgGrid. It reports clicks by sys_id, and the server sorts."""

from collections.abc import Callable
from datetime import datetime, tzinfo
from typing import Any

import pandas as pd
from st_aggrid import AgGrid, JsCode, StAggridTheme

from components.action.ticks import Ticks
from components.shared.reruns import redraw_page
from services.servicenow.records import Record
from services.servicenow.tables import table_named
from services.tickets.queues import Listing, Queue, View
from services.tickets.slas import time_left

# Streamlit sets these variables in the grid's frame, so the grid follows a change of theme.
_TINT = "color-mix(in srgb, var({}) {}%, transparent)".format
_CSS = {
    "#gridContainer": {
        "height": "100vh !important",
        "--ag-background-color": "var(--background-color)",
        "--ag-foreground-color": "var(--text-color)",
        "--ag-accent-color": "var(--primary-color)",
        "--ag-header-background-color": "var(--secondary-background-color)",
        "--ag-selected-row-background-color": _TINT("--primary-color", 22),
        "--ag-font-family": "'Source Sans Pro', sans-serif",
        "--ag-font-size": "14px",
        "--ag-data-font-size": "14px",
        "--ag-header-font-size": "13px",
        "--ag-header-font-weight": "600",
        "--ag-cell-horizontal-padding": "6px",
        "scrollbar-color": "#8888 transparent",
    },
    ".ag-row": {"cursor": "pointer"},
    '[col-id="ticked"]': {"padding": "0 !important"},
    ".tick": {
        "display": "grid",
        "place-items": "center",
        "position": "absolute",
        "inset": "0",
        "margin": "0",
    },
    ".tick input": {"cursor": "pointer", "accent-color": "var(--primary-color)"},
    # The frame has no colour scheme, so the browser's own empty box would be white in the dark.
    ".tick input:not(:checked)": {
        "appearance": "none",
        "width": "13px",
        "height": "13px",
        "border": f"1px solid {_TINT('--text-color', 60)}",
        "border-radius": "3px",
    },
    ".urgent": {"font-weight": "700"},
}

# Streamlit drops a report if the next comes soon enough, so each one has all the ticks so far.
_REPORT = JsCode("""({streamlitRerunEventTriggerName: name, eventData: event}) => {
    const sorted = event.api.getColumnState().find(column => column.sort);
    const always = {at: Date.now(), ticks: window.ticks};
    if (name === 'ticksChanged') return always;
    return name === 'sortChanged'
        ? {...always, sort: sorted ? sorted.colId : '', descending: sorted?.sort === 'desc'}
        : {...always, sys_id: event.data.sys_id, number: event.data.number};
}""")
_IS_BY_USER = JsCode("""({streamlitRerunEventTriggerName: name, eventData: event}) =>
    name === 'ticksChanged'
    || (name === 'rowClicked' && !event.event.target.closest('[col-id="ticked"]'))
    || (name === 'sortChanged' && event.source === 'uiColumnSorted')
    || (name === 'cellKeyDown' && event.event.key === 'Enter')
""")
# A row's box, or the header's for the whole page. Clicks count at once, ahead of the server.
_TICK_BOX = JsCode("""class {
    init({api, node}) {
        const rows = () => {
            const all = [];
            node ? all.push(node.data) : api.forEachNode(each => all.push(each.data));
            return all;
        };
        const clicked = ({epoch}) =>
            (window.ticks = window.ticks?.epoch === epoch ? window.ticks : {epoch, clicked: {}})
                .clicked;
        const isTicked = row => clicked(row)[row.number] ?? row.ticked;
        const box = Object.assign(document.createElement('input'), {type: 'checkbox'});
        box.tabIndex = -1;
        box.ariaLabel = node ? `Tick ${node.data.number}` : 'Tick all on this page';
        box.onchange = () => {
            rows().forEach(row => { clicked(row)[row.number] = box.checked; });
            api.dispatchEvent({type: 'ticksChanged', api});
        };
        this.show = () => { box.checked = rows().length > 0 && rows().every(isTicked); };
        this.api = api;
        this.events = ['ticksChanged', 'rowDataUpdated'];
        this.events.forEach(type => api.addEventListener(type, this.show));
        this.gui = Object.assign(document.createElement('label'), {className: 'tick'});
        this.gui.append(box);
        this.show();
    }
    getGui() { return this.gui; }
    refresh() { this.show(); return true; }
    destroy() { this.events.forEach(type => this.api.removeEventListener(type, this.show)); }
}""")
_TICK_ON_SPACE = JsCode("""({event}) => {
    if (event.key !== ' ') return false;
    event.preventDefault();
    if (event.type === 'keydown')
        event.target.closest('[role="row"]').querySelector('.tick input')?.click();
    return true;
}""")
# Only the data moves the highlight: a click asks the server, and selects nothing by itself.
# Another queue or page starts at its top; a refresh keeps the place.
_HIGHLIGHT = JsCode("""({api, type}) => api.forEachNode(node => {
    if (window.shownView !== node.data.view) api.ensureIndexVisible(0);
    window.shownView = node.data.view;
    node.setSelected(node.data.pinned);
    if (!node.data.pinned) return;
    const place = [node.data.view, node.id, node.rowIndex].join();
    if (window.shownPlace !== place || type === 'gridSizeChanged') api.ensureNodeVisible(node);
    window.shownPlace = place;
})""")
# Arrow keys move within the grid. Tab would otherwise stop at each row and scroller.
_LEAVE_GRID = JsCode("""() => {
    const stops = document.querySelectorAll('[role="row"], [class*="viewport"]');
    stops.forEach(element => { element.tabIndex = -1; });
    return false;
}""")


def draw_record_grid(
    view: View,
    listing: Listing,
    zone: tzinfo,
    pinned_id: str,
    ticks: Ticks,
    on_pick: Callable[[str, str], None],
    on_sort: Callable[[str, bool], None],
) -> None:
    """`on_pick` gets a number and a sys_id; `on_sort` a field, or "", and whether it descends."""

    def report(event: Any) -> None:
        if reported := event.get("ticks"):
            ticks.update(reported["epoch"], reported["clicked"])
        if event.get("sys_id"):
            on_pick(str(event["number"]), str(event["sys_id"]))
        elif event.get("sort") is not None:
            on_sort(str(event["sort"]), bool(event["descending"]))
        redraw_page()

    rows = [_row(record, listing, zone, pinned_id) for record in listing.page.records]
    frame = pd.DataFrame(rows).assign(view=str(hash(view)), epoch=ticks.epoch)
    AgGrid(
        frame.assign(ticked=frame["number"].isin(ticks.numbers)).astype(object),
        gridOptions=_options(view, zone),
        key="grid",
        theme=StAggridTheme("quartz"),
        custom_css=_CSS,
        update_on=["rowClicked", "cellKeyDown", "sortChanged", "ticksChanged"],
        data_return_mode="CUSTOM",
        custom_jscode_for_grid_return=_REPORT,
        should_grid_return=_IS_BY_USER,
        callback=report,
        # By default, rows that arrive while the grid is starting are dropped for good.
        server_sync_strategy="server_wins",
    )


def _row(record: Record, listing: Listing, zone: tzinfo, pinned_id: str) -> dict[str, str | bool]:
    opened, due = record.time("opened_at"), listing.breaches.get(record.sys_id)
    return {
        "sys_id": record.sys_id,
        "pinned": record.sys_id == pinned_id,
        "number": record.number,
        "short_description": record.title,
        "priority": record.label("priority"),
        "state": record.label("state"),
        "assigned_to": record.label("assigned_to"),
        "opened_at": _short_time(opened.astimezone(zone), listing.as_of) if opened else "",
        "breach": time_left(due, listing.as_of) if due else "",
    }


def _short_time(moment: datetime, now: datetime) -> str:
    today = now.astimezone(moment.tzinfo).date()
    pattern = "%d %b" if abs(today - moment.date()).days < 300 else "%b %Y"
    return moment.strftime("%H:%M" if moment.date() == today else pattern)


def _options(view: View, zone: tzinfo) -> dict[str, object]:
    near_breach = view.queue == Queue.NEAR_BREACH
    direction = "desc" if view.descending else "asc"
    prefix = table_named(view.table).number_prefix

    def column(name: str, title: str, width: int, **more: object) -> dict[str, object]:
        sort = direction if view.sort == name else None
        return {"field": name, "headerName": title, "initialWidth": width, "sort": sort, **more}

    return {
        "columnDefs": [
            column(
                "ticked",
                "",
                28,
                minWidth=28,
                maxWidth=28,
                sortable=False,
                resizable=False,
                cellRenderer=_TICK_BOX,
                headerComponent=_TICK_BOX,
                suppressHeaderKeyboardEvent=_TICK_ON_SPACE,
                tooltipValueGetter=JsCode("() => ''"),
            ),
            column("number", "Number", 96, minWidth=72 + 8 * len(prefix)),
            column("short_description", "Short description", 200, initialFlex=1, minWidth=150),
            column(
                "priority",
                "P",
                38,
                minWidth=38,
                headerTooltip="Priority",
                valueFormatter=JsCode("({value}) => value.split(' - ')[0]"),
                cellClassRules={"urgent": JsCode("({value}) => /^[12] /.test(value)")},
            ),
            column("state", "State", 84),
            column("assigned_to", "Assigned to", 104),
            column("opened_at", "Opened", 70, hide=near_breach, headerTooltip=f"Times in {zone}"),
            column("breach", "Breach in", 84, hide=not near_breach, sortable=False),
        ],
        "defaultColDef": {
            "cellDataType": False,
            "comparator": JsCode("() => 0"),
            "suppressMovable": True,
            "suppressKeyboardEvent": _TICK_ON_SPACE,
            "tooltipValueGetter": JsCode("({value}) => value"),
        },
        "getRowId": JsCode("({data}) => data.sys_id"),
        "rowSelection": {
            "mode": "singleRow",
            "checkboxes": False,
            "enableClickSelection": False,
        },
        "onRowDataUpdated": _HIGHLIGHT,
        "onSelectionChanged": _HIGHLIGHT,
        "onGridSizeChanged": _HIGHLIGHT,
        "tabToNextCell": _LEAVE_GRID,
        "tabToNextHeader": _LEAVE_GRID,
        "rowHeight": 28,
        "headerHeight": 30,
        "animateRows": False,
        "suppressMultiSort": True,
        "enableBrowserTooltips": True,
    }
