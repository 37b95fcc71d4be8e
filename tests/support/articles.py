"""A small knowledge base, and ways to add to it and ask it."""

import base64

from commands.replies import run_turn
from services.knowledge.service import Knowledge


def article(number, title, text, **fields):
    row = {"number": number, "short_description": title, "text": text}
    return row | {"workflow_state": "published"} | fields


def attach(demo, number, file_name, content):
    row = {
        "table_name": "kb_knowledge",
        "table_sys_id": demo.get("kb_knowledge", number)["sys_id"],
        "file_name": file_name,
        "size_bytes": str(len(content)),
        "_content": base64.b64encode(content).decode(),
    }
    return demo.insert("sys_attachment", [row])[0]


def ask(desk, request, *history):
    return run_turn(request, desk.service(Knowledge).ask(request, list(history)))


def found(desk, text, **options):
    return [source.number for source in desk.service(Knowledge).search(text, **options)]


BADGE, OVEN, LOCKER = "KB0000001", "KB0000002", "KB0000003"
ARTICLES = [
    article(
        BADGE,
        "Replace a lost badge",
        "<p>A lost badge can be replaced on the same day.</p><h2>Steps</h2><ol>"
        "<li>Call security on extension 4410. They are friendly people.</li>"
        "<li>Bring a passport to reception.</li><li>Test the new badge at the gate.</li></ol>"
        "<h2>Cost</h2><p>A replacement badge costs $15.</p>",
    ),
    article(
        OVEN,
        "Oven error codes",
        "<table><tr><th>Code</th><th>Fix</th></tr>"
        "<tr><td>F31</td><td>Close the oven door firmly.</td></tr>"
        "<tr><td>F32</td><td>Replace the temperature probe.</td></tr></table>",
    ),
    article(
        LOCKER, "Bicycle lockers", "<p>Bicycle lockers are in the basement of the east wing.</p>"
    ),
]
