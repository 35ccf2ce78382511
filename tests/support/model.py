"""A scripted model: a loopback server that speaks just enough of the Messages API."""

import itertools
import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_serial = itertools.count()


@dataclass
class Failure:
    status: int
    kind: str
    headers: dict = field(default_factory=dict)
    message: str = "scripted failure"


def say(text):
    return {"type": "text", "text": text}


def cut_short(reason, text="I was about to"):
    """A reply that the API ends for this reason, such as "refusal"."""
    return say(text) | {"stop": reason}


def call(name, /, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def bash(command, **more):
    return call("Bash", command=command, **more)


def _flatten(content):
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text") or _flatten(part.get("content", "")) for part in content)


class Request:
    def __init__(self, body):
        self.body = body
        messages = body["messages"]
        self.replies = sum(message["role"] == "assistant" for message in messages)
        self.whole = "\n".join(_flatten(message["content"]) for message in messages)
        fresh = itertools.takewhile(lambda m: m["role"] != "assistant", reversed(messages))
        self.news = "\n".join(_flatten(message["content"]) for message in list(fresh)[::-1])


def _stream(block, model):
    number = next(_serial)
    if block["type"] == "text":
        opening, stop = say(""), block.get("stop", "end_turn")
        delta = {"type": "text_delta", "text": block["text"]}
    else:
        opening, stop = {**block, "id": f"toolu_{number}", "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model}
    usage = {"input_tokens": block.get("tokens", 1000), "output_tokens": 1}
    events = {
        "message_start": {"message": {**message, "content": [], "usage": usage}},
        "content_block_start": {"index": 0, "content_block": opening},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": stop}, "usage": {"output_tokens": 50}},
        "message_stop": {},
    }
    return "".join(
        f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n"
        for name, fields in events.items()
    )


class Model(ThreadingHTTPServer):
    """Answers from `script` in order, then with `otherwise`. A reply may be a function."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.requests = [], []
        self.verdicts, self.reviews = [], []  # The same, for a reviewer.
        self.otherwise = say("The script has run out.")
        self.without_tools = say("ok")  # titles, summaries, advisors
        self.headers = {}  # Sent with every answer.
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def told(self, index):
        return self.requests[index].news

    def reply_to(self, request):
        reply = self.without_tools
        if any(tool["name"] == "StructuredOutput" for tool in request.body.get("tools", [])):
            self.reviews.append(request)
            reply = self.verdicts.pop(0) if self.verdicts else say("No verdict.")
        elif request.body.get("tools"):
            self.requests.append(request)
            reply = self.script.pop(0) if self.script else self.otherwise
        return reply(request) if callable(reply) else reply


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not self.path.partition("?")[0].endswith("/messages"):
            return self._answer(200, '{"input_tokens": 1000}')
        reply = self.server.reply_to(Request(body))
        if isinstance(reply, Failure):
            error = {"type": "error", "error": {"type": reply.kind, "message": reply.message}}
            return self._answer(reply.status, json.dumps(error), reply.headers)
        stream = _stream(reply, body["model"])
        return self._answer(200, stream, {"content-type": "text/event-stream"})

    def _answer(self, status, text, headers=None):
        with suppress(ConnectionError):  # the client was cancelled or killed
            self.send_response(status)
            headers = {"content-type": "application/json", **self.server.headers, **(headers or {})}
            for name, value in headers.items():
                self.send_header(name, value)
            self.send_header("content-length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
