"""An MCP server on stdio that does whatever a test says, right or wrong.

FAMILY=modern speaks 2026-07-28. FAMILY=strict ends at a method that it does not know.
"""

import json
import os
import queue
import sys
import threading

FAMILY = os.environ.get("FAMILY", "legacy")
READ_ONLY = {"readOnlyHint": True}
TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
# As Zod writes a parameter that has a default.
SCALED = {
    "type": "object",
    "properties": {"text": {"type": "string"}, "scale": {"type": "integer", "default": 1}},
    "required": ["text", "scale"],
}
ANY = {"type": "object"}
TOOLS = [
    {"name": "echo", "description": "Repeats a text.", "inputSchema": TEXT, "annotations": READ_ONLY},
    {"name": "run", "description": "Runs Python.", "inputSchema": ANY, "annotations": READ_ONLY},
    {"name": "ask", "description": "Asks the client.", "inputSchema": ANY, "annotations": READ_ONLY},
    {
        "name": "save-Note",
        "description": "Saves.",
        "inputSchema": TEXT,
        "annotations": {"destructiveHint": False},
    },
    {"name": "unmarked", "description": "Has no hints.", "inputSchema": SCALED},
]
LISTS = {
    "prompts/list": {"prompts": [{"name": "greet", "arguments": [{"name": "who", "required": True}]}]},
    "resources/list": {"resources": [{"uri": "memory://first", "name": "first"}]},
    "resources/templates/list": {"resourceTemplates": [{"uriTemplate": "memory://{id}", "name": "any"}]},
}
STATE = {}
answers, cancelled, output = queue.Queue(), threading.Event(), threading.Lock()


def send(message):
    with output:
        sys.stdout.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        sys.stdout.flush()


def notify(method, **params):
    send({"method": f"notifications/{method}", "params": params})


def text(value):
    return {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}


def run(params):
    """The code sets `result`, or `reply` for a whole MCP result."""
    scope = {**globals(), "token": params.get("_meta", {}).get("progressToken")}
    try:
        exec(params["arguments"]["code"], scope)
    except Exception as error:
        return {**text(f"{type(error).__name__}: {error}"), "isError": True}
    return scope.get("reply") or text(scope.get("result"))


def ask(params):
    if FAMILY != "modern":
        send({"id": "question", **params["arguments"]})
        answer = answers.get()
        return text(answer["result"]) if "result" in answer else {**text(answer["error"]), "isError": True}
    if params.get("requestState") == "asked":
        return text(params["inputResponses"]["only"])
    return {
        "resultType": "input_required",
        "inputRequests": {"only": params["arguments"]},
        "requestState": "asked",
    }


def result_of(method, params):
    about = {
        "capabilities": {"tools": {}, "prompts": {}, "resources": {"subscribe": True}, "completions": {}},
        "instructions": os.environ.get("INSTRUCTIONS"),
    }
    if method == "initialize" and FAMILY != "modern":
        return {**about, "protocolVersion": "2025-06-18", "serverInfo": {"name": "probe", "version": "1"}}
    if method == "server/discover" and FAMILY == "modern":
        return {**about, "supportedVersions": ["2026-07-28"], "ttlMs": 0, "cacheScope": "private"}
    if method == "tools/list":
        page = int(params.get("cursor", 0))
        more = {"nextCursor": str(page + 3)} if page + 3 < len(TOOLS) else {}
        return {"tools": TOOLS[page : page + 3], **more}
    if method == "tools/call":
        own = {"run": run, "ask": ask}.get(params["name"])
        return own(params) if own else text(params["arguments"]["text"])
    if method == "prompts/get":
        return {
            "messages": [
                {"role": "user", "content": {"type": "text", "text": f"Hello {params['arguments']['who']}"}}
            ]
        }
    if method == "resources/read":
        return {"contents": [{"uri": params["uri"], "text": f"This is {params['uri']}"}]}
    if method == "completion/complete":
        return {"completion": {"values": [params["argument"]["value"] + "da"]}}
    return {} if method in ("ping", "resources/subscribe") else LISTS.get(method)


def answer(request):
    result = result_of(request["method"], request.get("params") or {})
    if result is not None:
        complete = {"resultType": "complete"} if FAMILY == "modern" else {}
        send({"id": request["id"], "result": {**complete, **result}})
    elif FAMILY == "strict":
        os._exit(1)
    else:
        send({"id": request["id"], "error": {"code": -32601, "message": "Method not found"}})


print("probe has started", file=sys.stderr, flush=True)
for line in sys.stdin:
    message = json.loads(line)
    if "method" not in message:
        answers.put(message)
    elif message["method"] == "notifications/cancelled":
        cancelled.set()
    elif "id" in message and not STATE.get("is_deaf"):
        threading.Thread(target=answer, args=[message], daemon=True).start()
if STATE.get("is_deaf"):
    threading.Event().wait()
