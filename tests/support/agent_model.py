"""Stands in for the language model behind an agent host, in each of the four wire formats."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "That is all from the mock."


class AgentModel:
    """Makes the calls in `script`, one for each request, and then answers in words."""

    def __init__(self):
        self.script = []  # (tool, arguments)
        self.requests = []  # Those of the agent itself. A host also asks for titles and the like, with no tools.
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                for event in model.events(self.path, body):
                    kind = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
                    self.wfile.write(f"{kind}data: {json.dumps(event) if event else '[DONE]'}\n\n".encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def events(self, path, body):
        call = None
        if tools_of(body):
            self.requests.append(body)
            call = self.script.pop(0) if self.script else None
        wire = next(wire for part, wire in WIRES.items() if part in path)
        return wire(f"call_{len(self.requests)}", *(call or (None, None)))

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def tools_of(request):
    """The definitions that the model can read, as text. Codex sends them as the first input."""
    tools = request.get("tools") or request.get("input", [{}])[0].get("tools") or []
    return " ".join(json.dumps(tool) for tool in tools if not tool.get("defer_loading"))


def _anthropic(id, tool, arguments):
    usage = {"input_tokens": 1, "output_tokens": 1}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER}
    if tool:
        block = {"type": "tool_use", "id": id, "name": tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    message = {"id": f"msg_{id}", "role": "assistant", "model": "mock", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(id, tool, arguments):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
    if tool:
        namespace, _, name = tool.rpartition(".")
        item = {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(arguments)}
        item |= {"namespace": namespace} if namespace else {}
    return [{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": {"id": id}}]


def _gemini(id, tool, arguments):
    part = {"functionCall": {"name": tool, "args": arguments}} if tool else {"text": ANSWER}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def _chat(id, tool, arguments):
    call = {"index": 0, "id": id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    delta, reason = ({"tool_calls": [call]}, "tool_calls") if tool else ({"content": ANSWER}, "stop")
    return [{"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}, None]


WIRES = {"/messages": _anthropic, "/responses": _responses, "/models/": _gemini, "/chat/completions": _chat}
