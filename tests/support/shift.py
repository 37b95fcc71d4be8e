"""Signed-in analysts at work on a shared desk, and a scripted model that serves all three modes."""

import re
import threading
import time
from contextlib import suppress

from websockets.exceptions import ConnectionClosed

from demo.accounts import numbered_analyst
from tests.support.scripted_model import Call, prompt_of
from tests.support.turns import wait_for
from tests.support.visitor import Visitor, sign_in

MODES = ("ask", "action", "analyze")
QUESTIONS = (
    "How long are SmartView pictures kept?",
    "The VPN shows error 809. What should the caller do?",
    "How do I clear a paper jam?",
)
MARK = re.compile(r"mark(\d+)mark")


def desk_model(delay=0.0):
    """It repeats the marks in its prompt, so one person's text in another's prompt would show."""

    def reply(request):
        time.sleep(delay)
        tools = [tool["function"]["name"] for tool in request.get("tools", [])]
        prompt, last = prompt_of(request), request["messages"][-1]
        marks = " ".join(sorted({found[0] for found in MARK.finditer(prompt)}))
        if last["role"] == "tool":
            return f"Done for {marks}."
        if "python_repl_ast" in tools:
            table = f"t = df.groupby('priority').size().reset_index(name={marks!r})"
            return Call(
                "python_repl_ast", query=f"{table}\npx.bar(t, 'priority', {marks!r}).show()\nt"
            )
        if "create_incident" in tools:
            title = re.findall(r"Dock with tag \d+x\d+ is dead", last["content"])[-1]
            return Call("create_incident", short_description=title, description=title)
        if "Say yes or no" in prompt:
            return "yes"
        source = re.search(r"<source id=...>\n.*\n((?:.|\n)*?)</source>", prompt)
        return max(source[1].splitlines(), key=len) if source else "Nothing to add."

    return reply


class Analyst:
    def __init__(self, url, number):
        self.number = number
        self.cookie = sign_in(url, numbered_analyst(number))
        self.page = Visitor(url, self.cookie)
        self.errors, self.crossed, self.confirmed = [], 0, 0
        self._turns = 0

    def arrive(self):
        self.page.open("analyze").wait_until(lambda: "Backlog" in self.page.text)
        self.page.open("action")
        self.page.open("ask")

    def request(self, mode):
        self._turns += 1
        mark, tag = f"mark{self.number}mark", f"{self.number}x{time.time_ns()}"
        return {
            "ask": QUESTIONS[self._turns // len(MODES) % len(QUESTIONS)],
            "action": f"{mark}: log an incident: Dock with tag {tag} is dead",
            "analyze": f"{mark}: chart the incidents by priority",
        }[mode]

    def take_turn(self, mode):
        """Seconds from sending the request until its whole reply is on the page."""
        self.page.open(mode)
        before, start = self.page.ended_turns, time.monotonic()
        self.page.say(self.request(mode))
        seconds = time.monotonic() - start
        if mode == "action":
            self.confirm()
        if self.page.ended_turns <= before and before < 12:
            self.errors.append(f"No reply in {mode}")
        self.errors += self.page.errors
        self.crossed += bool(set(MARK.findall(self.page.text)) - {str(self.number)})
        return seconds

    def confirm(self):
        """The analysts' incidents are alike, so one may be asked about another's."""
        is_asked = True
        while is_asked:
            self.page.click("Confirm")
            self.page.wait_until(lambda: "hourglass" not in self.page.text)
            is_asked = "An open ticket looks like this one" in self.page.text
        self.confirmed += 1


def kill_in_mid_answer(doomed, survivor, model):
    """Whether the other process shows the earlier turn and the cut one, and carries on."""
    person = Analyst(doomed.url, 1)
    person.page.open("ask", "chat=new").say(QUESTIONS[0])
    usual, asked, release = model.reply, threading.Event(), threading.Event()
    model.reply = lambda request: (asked.set(), release.wait(60)) and "Too late."
    person.page.send(QUESTIONS[1])
    wait_for(asked.is_set)
    doomed.kill()
    model.reply = usual
    release.set()
    with Visitor(survivor.url, person.cookie).open("ask", person.page.query) as page:
        page.wait_until(lambda: "shut down during this reply" in page.text)
        page.say(QUESTIONS[2])
        return page.ended_turns == 3 and all(each in page.text for each in QUESTIONS)


def kill_in_mid_write(doomed, survivor, demo):
    """How often the incident exists, once the other process has shown its receipt."""
    person = Analyst(doomed.url, 2)
    request = person.request("action")
    person.page.open("action", "chat=new").say(request)
    demo.faults.before_request = lambda sent: sent.method == "POST" and doomed.kill()
    with suppress(ConnectionClosed):
        person.confirm()
    wait_for(lambda: doomed.process.poll() is not None)
    demo.faults.clear()
    with Visitor(survivor.url, person.cookie).open("action", person.page.query) as page:
        page.wait_until(lambda: "Created INC" in page.text)
    return len(demo.rows("incident", f"short_description={request.rpartition(': ')[2]}"))
