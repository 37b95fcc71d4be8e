"""A loopback server that speaks the wire formats of OpenAI, Azure OpenAI and watsonx.ai.

The shapes follow each service's API reference. `wire.script(...)` sets the replies in order, and
the last one repeats.
"""

import base64
import json
import threading
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tests.support.serving import LoopbackServer, QuietHandler

KEY = "right-key-0123456789"
USAGE = {"prompt_tokens": 21, "completion_tokens": 7, "total_tokens": 28}


@dataclass
class Streamed:
    pieces: list = field(default_factory=list)
    """Text, or a function that is called at that point of the stream."""
    calls: list = field(default_factory=list)
    """Pairs of a tool's name and its arguments as JSON text."""
    finish: str | None = "stop"
    thought: str = ""
    """Reasoning: encrypted on the Responses API, else `reasoning_content` and a signature."""


@dataclass
class Refused:
    status: int
    message: str
    code: str = "error"
    param: str | None = None
    in_a_list: bool = False
    """As Gemini sends its errors."""


class Silence:
    pass


class KeepAlives:
    """Nothing but comments, until the client hangs up."""


def _token():
    claims = json.dumps({"exp": int(time.time()) + 3600, "iam_id": "test"}).encode()
    return "e30." + base64.urlsafe_b64encode(claims).decode().rstrip("=") + ".signature"


class Wire(LoopbackServer):
    def __init__(self):
        super().__init__(_Handler)
        self.token = _token()
        self.paths, self.bodies = [], []
        self.hung_up = threading.Event()
        self.key = KEY
        self.script(Streamed(["Hello."]))

    def script(self, *replies):
        self._replies = list(replies)

    def next_reply(self):
        return self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]

    def handle_error(self, *_):
        """Clients hang up in several tests."""
        self.hung_up.set()


class _Handler(QuietHandler):
    def do_POST(self):
        wire, path = self.server, urlsplit(self.path).path
        raw = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if path.endswith("/token"):
            if KEY in raw:
                return self._json(200, {"access_token": wire.token, "expires_in": 3600})
            problem = {"errorCode": "BXNIM0415E", "errorMessage": "Provided API key not found."}
            return self._json(400, problem)
        self.watsonx = path.startswith("/ml/")
        given = self.headers["Authorization"]
        if given != f"Bearer {wire.token if self.watsonx else wire.key}":
            return self._refuse(Refused(401, f"Incorrect API key: {given}", "invalid_api_key"))
        wire.paths.append(path)
        wire.bodies.append(json.loads(raw))
        reply = wire.next_reply()
        if isinstance(reply, Silence):
            return wire.closing.wait(10)
        if isinstance(reply, Refused):
            return self._refuse(reply)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        while isinstance(reply, KeepAlives) and not wire.closing.wait(0.02):
            self.wfile.write(b": keep-alive\n\n")
        (self._responses if path.endswith("/responses") else self._chat)(reply)

    def _chat(self, reply):
        def send(delta=None, finish=None, **more):
            choices = (
                [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
            )
            head = {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
            self._event(head | {"choices": choices} | more, "message" if self.watsonx else None)

        # Azure, reached as a compatible server, opens with a chunk that has no choices.
        if not self.watsonx:
            send(prompt_filter_results=[{"prompt_index": 0, "content_filter_results": {}}])
        send({"role": "assistant", "content": ""})
        if reply.thought:
            send({"reasoning_content": reply.thought})
        for piece in reply.pieces:
            piece() if callable(piece) else send({"content": piece})
        for index, (name, arguments) in enumerate(reply.calls):
            start = {"id": f"call_{index}", "type": "function"}
            if reply.thought and index == 0:
                start["extra_content"] = {"google": {"thought_signature": reply.thought[::-1]}}
            function = {"name": name, "arguments": arguments[:5]}
            send({"tool_calls": [{"index": index, **start, "function": function}]})
            send({"tool_calls": [{"index": index, "function": {"arguments": arguments[5:]}}]})
        if reply.finish:
            send({}, "tool_calls" if reply.calls and reply.finish == "stop" else reply.finish)
            send(usage=USAGE)
            if not self.watsonx:
                self.wfile.write(b"data: [DONE]\n\n")

    def _responses(self, reply):
        def send(kind, **fields):
            self._event({"type": f"response.{kind}", **fields}, f"response.{kind}")

        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m"}
        send("created", response=response | {"status": "in_progress", "output": []})
        output, text = [], ""
        if reply.thought:
            item = {"type": "reasoning", "id": "rs_1", "summary": []}
            send("output_item.added", output_index=0, item=item)
            output.append(item | {"encrypted_content": reply.thought})
            send("output_item.done", output_index=0, item=output[0])
        place = {"item_id": "msg_1", "output_index": len(output), "content_index": 0}
        for piece in reply.pieces:
            piece() if callable(piece) else send("output_text.delta", delta=piece, **place)
            text += "" if callable(piece) else piece
        if text:
            send("output_text.done", text=text, **place)
            content = [{"type": "output_text", "text": text, "annotations": []}]
            output.append(
                {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
            )
        for index, (name, arguments) in enumerate(reply.calls):
            ids = {"id": f"fc_{index}", "call_id": f"call_{index}"}
            item, at = {"type": "function_call", "name": name, **ids}, len(output)
            send("output_item.added", output_index=at, item=item | {"arguments": ""})
            send(
                "function_call_arguments.delta", item_id=ids["id"], output_index=at, delta=arguments
            )
            output.append(item | {"arguments": arguments})
        response |= {"output": output}
        response["usage"] = {"input_tokens": 21, "output_tokens": 7, "total_tokens": 28}
        if reply.finish == "stop":
            send("completed", response=response | {"status": "completed"})
        elif reply.finish:
            reason = "max_output_tokens" if reply.finish == "length" else reply.finish
            response |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
            send("incomplete", response=response)

    def _event(self, data, name):
        heading = f"event: {name}\n" if name else ""
        self.wfile.write(f"{heading}data: {json.dumps(data)}\n\n".encode())

    def _refuse(self, refused):
        error = {"code": refused.code, "message": refused.message, "param": refused.param}
        ibm = {"errors": [error], "trace": "0", "status_code": refused.status}
        body = ibm if self.watsonx else {"error": error}
        self._json(refused.status, [body] if refused.in_a_list else body)

    def _json(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)
