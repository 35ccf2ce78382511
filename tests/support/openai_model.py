"""The scripted model behind OpenAI's APIs: Responses for Codex, Chat Completions for OpenCode."""

import itertools
import json

from tests.support.model import Failure, Handler, Model

_serial = itertools.count()


class Request:
    def __init__(self, body):
        self.body = body
        items = body.get("input") or body["messages"]
        self.whole = json.dumps(items)
        self.tools = {tool.get("function", tool).get("name") for tool in body.get("tools", [])}
        self.results = [
            str(item.get("output", item.get("content")))
            for item in items
            if item.get("type") == "function_call_output" or item.get("role") == "tool"
        ]


def _responses(block):
    number = next(_serial)
    if block["type"] == "text":
        content = [{"type": "output_text", "text": block["text"]}]
        item = {"type": "message", "role": "assistant", "content": content}
    else:
        name, arguments = block["name"], block["input"]
        if name == "Bash":
            name, arguments = "exec_command", {"cmd": arguments["command"], "login": False}
            arguments["yield_time_ms"] = 30_000
        item = {"type": "function_call", "call_id": f"call_{number}", "name": name}
        if "namespace" in block:
            item["namespace"] = block["namespace"]
        item["arguments"] = json.dumps(arguments)
    usage = {"input_tokens": 1400, "output_tokens": 50, "total_tokens": 1450}
    usage["input_tokens_details"] = {"cached_tokens": 400}
    response = {"id": f"resp_{number}", "usage": usage}
    end = {"type": "response.completed", "response": response}
    if "stop" in block:
        response["incomplete_details"] = {"reason": block["stop"]}
        end["type"] = "response.incomplete"
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        end,
    ]


def _chat(block):
    if block["type"] == "text":
        delta, reason = {"content": block["text"]}, block.get("stop", "stop")
    else:
        function = {"name": block["name"].lower(), "arguments": json.dumps(block["input"])}
        calls = [
            {
                "index": index,
                "id": f"call_{next(_serial)}",
                "type": "function",
                "function": function,
            }
            for index in range(block.get("times", 1))
        ]
        delta, reason = {"tool_calls": calls}, "tool_calls"
    usage = {"prompt_tokens": 1400, "completion_tokens": 50}
    usage["prompt_tokens_details"] = {"cached_tokens": 400}
    return [
        {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    ]


class _Handler(Handler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = self.server.reply_to(Request(body))
        if isinstance(reply, Failure):
            error = {"type": reply.kind, "code": reply.kind, "message": reply.message}
            return self._answer(reply.status, json.dumps({"error": error}), reply.headers)
        events = _responses(reply) if self.path.endswith("/responses") else _chat(reply)
        stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        return self._answer(200, stream, {"content-type": "text/event-stream"})


class OpenAiModel(Model):
    """Each reply takes 1,050 tokens, and reads 400 more from the cache."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _Handler

    def reply_to(self, request):
        self.requests.append(request)
        reply = self.script.pop(0) if self.script else self.otherwise
        return reply(request) if callable(reply) else reply
