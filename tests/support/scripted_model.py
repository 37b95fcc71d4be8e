"""An OpenAI-compatible server on loopback, on which a function plays the model.

    model.reply = lambda request: "text"      a reply; a dict is sent as JSON text
    model.script(Call("calculator", expression="1+1"), "It is 2.")      one reply for each request

A reply may also be `Refusal(status, message)`, or a generator of text pieces, which are streamed as
they are yielded. `model.requests` holds the body of each chat request. The check of a reply for
claimed actions stays out of both, and is answered by `model.claims_an_action`. So do Ask's
reading, judging and checking, by `model.ask`.
"""

import base64
import json
import re
import zlib
from dataclasses import dataclass
from uuid import uuid4

import numpy as np

from tests.support.scripted_ask import ScriptedAsk
from tests.support.serving import LoopbackServer, QuietHandler

CLAIM_CHECK = "Claims an action?"
DIMENSIONS = 384
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}


class Call:
    def __init__(self, name, /, **arguments):
        function = {"name": name, "arguments": json.dumps(arguments)}
        self.wire = {"index": 0, "id": uuid4().hex, "type": "function", "function": function}


class Delta:
    """A streamed chunk exactly as given, for a server that has fields or habits of its own."""

    def __init__(self, **fields):
        self.wire = fields


@dataclass
class Refusal:
    status: int
    message: str
    code: str | None = None


def prompt_of(request):
    return "\n".join(str(message.get("content") or "") for message in request["messages"])


def word_vector(text):
    """Texts that share words get similar vectors, which is enough to prove plumbing."""
    vector = np.zeros(DIMENSIONS, "<f4")
    for word in set(re.findall(r"\w{3,}", text.lower())) or {""}:
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    return vector / np.linalg.norm(vector)


def _embeddings(texts, form):
    # Some servers ignore the form that is asked for, so a single text always gets a list.
    if form == "base64" and len(texts) > 1:
        return [base64.b64encode(word_vector(text).tobytes()).decode() for text in texts]
    return [word_vector(text).tolist() for text in texts]


class ScriptedModel(LoopbackServer):
    def __init__(self):
        super().__init__(_Handler)
        self.requests = []
        self.embedded = []
        self.claims_an_action = False
        self.ask = ScriptedAsk()
        self.usage = lambda request: USAGE
        self.reply = lambda request: "A scripted reply."
        self.url += "/v1"

    def handle_error(self, *_):
        """Stop hangs up in mid-reply."""

    def script(self, *replies):
        remaining = iter(replies)
        self.reply = lambda request: next(remaining, Refusal(400, "The script has run out."))

    @property
    def env(self):
        return {
            "DESKHAND_MODEL": "openai:scripted",
            "DESKHAND_EMBEDDINGS": "openai:scripted-words",
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_KEY": "sk-scripted",
        }


class _Handler(QuietHandler):
    def do_GET(self):
        self._send({"object": "list", "data": [{"id": "scripted", "object": "model"}]})

    def do_POST(self):
        model = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/embeddings"):
            texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
            model.embedded += texts
            vectors = _embeddings(texts, request.get("encoding_format"))
            data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
            return self._send({"object": "list", "data": data, "usage": USAGE})
        if CLAIM_CHECK in prompt_of(request):
            reply = "yes" if model.claims_an_action else "no"
        elif (reply := model.ask.reply(prompt_of(request))) is None:
            model.requests.append(request)
            reply = model.reply(request)
        if isinstance(reply, Refusal):
            error = {"message": reply.message, "type": "invalid_request_error", "code": reply.code}
            return self._send({"error": error}, reply.status)
        if isinstance(reply, Delta):
            return self._complete(request, [reply])
        if isinstance(reply, dict):
            reply = json.dumps(reply)
        if isinstance(reply, str):
            reply = re.findall(r"\s*\S+|\s+", reply)
        self._complete(request, reply)

    def _complete(self, request, reply):
        is_call = isinstance(reply, Call)
        finish = "tool_calls" if is_call else "stop"
        head = {"id": f"chatcmpl-{uuid4().hex}", "created": 0, "model": request["model"]}
        if not request.get("stream"):
            message = {"tool_calls": [reply.wire]} if is_call else {"content": "".join(reply)}
            message = {"role": "assistant", "content": None} | message
            choice = {"index": 0, "message": message, "finish_reason": finish}
            return self._send(
                head | {"object": "chat.completion", "choices": [choice], "usage": USAGE}
            )

        def send(delta, finish_reason=None, **more):
            choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
            chunk = head | {"object": "chat.completion.chunk", "choices": choices} | more
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        send({"role": "assistant", "content": ""})
        for piece in [reply] if is_call else reply:
            if isinstance(piece, Delta):
                send(piece.wire)
            else:
                send({"tool_calls": [piece.wire]} if is_call else {"content": piece})
        send({}, finish)
        send({}, choices=[], usage=self.server.usage(request))
        self.wfile.write(b"data: [DONE]\n\n")

    def _send(self, body, status=200):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
