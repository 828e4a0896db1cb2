"""A model on loopback that follows a script, in the API of each host's maker."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Turn:
    """What a host has sent: toolbay's tools by their own names, and the tools' results so far."""

    tools: dict
    results: list
    request: str = ""

    @property
    def result(self):
        return self.results[-1]


def text_of(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def events(*payloads):
    return "".join(f"event: {payload['type']}\ndata: {json.dumps(payload)}\n\n" for payload in payloads)


class Anthropic:
    PREFIX = "mcp__toolbay__"

    def read(self, request):
        parts = [
            part
            for message in request["messages"]
            if not isinstance(message["content"], str)
            for part in message["content"]
        ]
        return Turn(
            {
                tool["name"].removeprefix(self.PREFIX): tool
                for tool in request.get("tools", [])
                if tool["name"].startswith(self.PREFIX)
            },
            [text_of(part["content"]) for part in parts if part["type"] == "tool_result"],
        )

    def write(self, number, call):
        if call:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": self.PREFIX + call[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{number}", "role": "assistant", "model": "script", "content": []}
        stop = {"stop_reason": "tool_use" if call else "end_turn"}
        return events(
            {"type": "message_start", "message": {**message, "type": "message", "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        )


class OpenAi:
    NAMESPACE = "mcp__toolbay"

    def read(self, request):
        namespaces = [tool for tool in request.get("tools", []) if tool.get("name") == self.NAMESPACE]
        return Turn(
            {tool["name"]: tool for namespace in namespaces for tool in namespace["tools"]},
            [text_of(item["output"]) for item in request["input"] if item["type"] == "function_call_output"],
        )

    def write(self, number, call):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        if call:
            item = {"type": "function_call", "call_id": f"call_{number}", "namespace": self.NAMESPACE}
            item |= {"name": call[0], "arguments": json.dumps(call[1])}
        response = {"id": f"resp_{number}"}
        return events(
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        )


class Google:
    PREFIX = "mcp_toolbay_"

    def read(self, request):
        declared = [one for tool in request.get("tools", []) for one in tool.get("functionDeclarations", [])]
        parts = [part for content in request["contents"] for part in content["parts"]]
        responses = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
        return Turn(
            {
                tool["name"].removeprefix(self.PREFIX): tool
                for tool in declared
                if tool["name"].startswith(self.PREFIX)
            },
            [response.get("output") or response["error"] for response in responses],
        )

    def write(self, number, call):
        part = (
            {"functionCall": {"name": self.PREFIX + call[0], "args": call[1]}} if call else {"text": "Done."}
        )
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return f"data: {json.dumps({'candidates': [candidate]})}\n\n"


class ScriptedModel(ThreadingHTTPServer):
    """Runs a generator that yields `(tool, arguments)`, and is sent the `Turn` that has each result."""

    def __init__(self, api, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.api, self.script = api, script
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self.is_done = False
        self.failure = None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request):
        turn = self.api.read(request)
        turn.request, number = json.dumps(request), len(turn.results)
        # A host also asks for titles and the like, with no tools.
        if turn.tools and number == len(self.calls) and not (self.is_done or self.failure):
            try:
                if number == 0:
                    next(self.script)
                self.calls.append(self.script.send(turn))
            except StopIteration:
                self.is_done = True
            except Exception as failure:
                self.failure = failure
        return self.api.write(number, self.calls[number] if turn.tools and number < len(self.calls) else None)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.split("?")[0].endswith(("/messages", "/responses", ":streamGenerateContent")):
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(self.server.answer(request).encode())

    def log_message(self, *_):
        pass
