"""A person at the app with no browser: it signs in over HTTP and speaks Streamlit's own socket.

One machine can run dozens of these, where it could run only a few browsers.
"""

import time
from contextlib import closing
from urllib.parse import urlsplit

import requests
from google.protobuf.text_format import MessageToString
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

from demo.accounts import OAUTH_CLIENT_ID, OAUTH_CLIENT_SECRET
from services.desk import open_store
from services.store.schema import utc_now
from services.store.sign_ins import sessions

PATIENCE_SECONDS = 120
SHARED = {
    "DESKHAND_SIGN_IN": "servicenow",
    "DESKHAND_SECRET_KEY": "a key for tests that is long enough to be accepted",
    "SERVICENOW_CLIENT_ID": OAUTH_CLIENT_ID,
    "SERVICENOW_CLIENT_SECRET": OAUTH_CLIENT_SECRET,
    "SERVICENOW_INSTANCE_USERNAME": "",
    "SERVICENOW_INSTANCE_PASSWORD": "",
}


def approve(session, url, account, return_to="/"):
    """Begin a sign-in and allow it in ServiceNow. Gives the address to come back to."""
    consent = session.post(f"{url}/sign-in", params={"next": return_to})
    form = {"user_name": account.user_name, "user_password": account.password, "decision": "allow"}
    return session.post(consent.url, form, allow_redirects=False).headers["Location"]


def sign_in(url, account):
    """The cookie header of a new session."""
    with requests.Session() as session:
        session.get(approve(session, url, account)).raise_for_status()
        return f"deskhand_session={session.cookies['deskhand_session']}"


def expire_sessions(env):
    with closing(open_store(env)) as database, database.begin() as connection:
        connection.execute(sessions.update().values(expires_at=utc_now()))


class Visitor:
    def __init__(self, url, cookie="", resume=None):
        """`resume` is a visitor whose tab this is, connecting again."""
        self._socket = connect(
            f"ws://{urlsplit(url).netloc}/_stcore/stream",
            origin=url,
            subprotocols=["streamlit", *(["no-xsrf-token", resume._session_id] if resume else [])],
            additional_headers={"Cookie": cookie},
            max_size=None,
            proxy=None,
        ).__enter__()
        self._page = self._page_hash = self.query = self._session_id = ""
        self._drawn = {}
        if resume:
            self._page, self._page_hash, self.query = resume._page, resume._page_hash, resume.query
            self._drawn = resume._drawn
        self._timers = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._socket.close()

    def open(self, page, query=""):
        self._page, self.query = "" if page == "ask" else page, query
        self._page_hash = ""
        self._run(navigating=bool(query))
        return self

    def send(self, text):
        [box] = self._elements("chat_input")
        state = WidgetState(id=box.id)
        state.chat_input_value.data = text
        self._run(state)

    def say(self, text):
        """Send a request, and follow it to its end as a browser would."""
        self.send(text)
        self.wait_until(lambda: not any("-stop-" in each.id for each in self._elements("button")))

    def click(self, label, with_poll=False):
        """`with_poll` sends it as a browser does when a fragment's timer fires at that moment."""
        button = [each for each in self._elements("button") if each.label.startswith(label)][-1]
        fragment = max(self._timers, key=self._timers.get) if with_poll else ""
        self._run(WidgetState(id=button.id, trigger_value=True), fragment=fragment)

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"It never happened. The page:\n{self.text}"
            fragment = min(self._timers, key=self._timers.get, default="")
            time.sleep(self._timers.get(fragment, 0.2))
            self._run(fragment=fragment)

    @property
    def text(self):
        """Everything that the server has sent for the page, whether or not it is in view."""
        return "\n".join(MessageToString(delta, as_utf8=True) for delta in self._drawn.values())

    @property
    def ended_turns(self):
        return sum("ended-" in str(delta.add_block) for delta in self._drawn.values())

    @property
    def errors(self):
        alerts = [each.body for each in self._elements("alert") if each.format == each.ERROR]
        return alerts + [each.message for each in self._elements("exception")]

    def _elements(self, kind):
        elements = (delta.new_element for _, delta in sorted(self._drawn.items()))
        return [getattr(each, kind) for each in elements if each.WhichOneof("type") == kind]

    def _run(self, *widgets, fragment="", navigating=False):
        request = BackMsg()
        state = request.rerun_script
        state.page_name, state.query_string = self._page, self.query
        state.page_script_hash = self._page_hash
        state.fragment_id, state.is_auto_rerun = fragment, bool(fragment)
        state.is_history_navigation = navigating
        state.widget_states.widgets.extend(widgets)
        self._socket.send(request.SerializeToString())
        drawn, timers, ending = dict(self._drawn), dict(self._timers), None
        while ending in (None, ForwardMsg.FINISHED_EARLY_FOR_RERUN):
            ending = self._take(ForwardMsg.FromString(self._socket.recv(PATIENCE_SECONDS)))
        if ending == ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY:
            self._drawn, self._timers = drawn | self._drawn, timers | self._timers

    def _take(self, message):
        """Apply one message from the server. If it ends a run, give how."""
        kind = message.WhichOneof("type")
        if kind == "new_session":
            self._drawn, self._timers = {}, {}
            self._session_id = message.new_session.initialize.session_id
        elif kind == "delta":
            self._drawn[tuple(message.metadata.delta_path)] = message.delta
        elif kind == "navigation":
            self._page_hash = message.navigation.page_script_hash
        elif kind == "auto_rerun":
            self._timers[message.auto_rerun.fragment_id] = message.auto_rerun.interval
        elif kind == "page_info_changed":
            self.query = message.page_info_changed.query_string
        return message.script_finished if kind == "script_finished" else None
