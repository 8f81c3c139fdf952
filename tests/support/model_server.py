import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.embedders import word_vector


class ModelServer:
    """Stands in for Ollama and for an OpenAI-compatible server."""

    def __init__(self):
        self.salt, self.width = "", 256
        self.most_texts = 2048
        self.unknown = ()  # the fields of a chat request that it rejects
        self.requests = []
        self.says = {}  # the chat model's content, by the name of the schema asked for
        self.scripted = []  # (status, body, headers), each used for one request
        self.outage = None  # the same, used until cleared; or "hang up"
        self.before_reply = lambda body: None
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                server.requests.append((self.path, self.headers, body))
                server.before_reply(body)
                if server.outage == "hang up":
                    return
                status, reply, headers = server.outage or server.answer(self.path, body)
                payload = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(payload)}).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(payload)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # A killed daemon drops its connection.
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.environment = {"HMR_OLLAMA_MODEL": "mock", "HMR_OLLAMA_HOST": self.url}
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, path, body):
        if self.scripted:
            return self.scripted.pop(0)
        if path == "/v1/chat/completions":
            return self._chat(body)
        vectors = [word_vector(text, self.salt, self.width).tolist() for text in body["input"] if text]
        if path == "/api/embed":
            return 200, {"model": body["model"], "embeddings": vectors}, {}
        if path != "/v1/embeddings":
            return 404, {"error": "no such route"}, {}
        if len(vectors) > self.most_texts:
            return 413, {"message": f"batch size {len(vectors)} > maximum allowed batch size {self.most_texts}"}, {}
        if len(vectors) != len(body["input"]):
            return 400, {"error": {"message": "bad input", "type": "invalid_request_error"}}, {}
        # The order of `data` is not promised.
        return 200, {"data": [{"index": at, "embedding": row} for at, row in enumerate(vectors)][::-1]}, {}

    def _chat(self, body):
        if unknown := next((name for name in body if name in self.unknown), None):
            return 400, {"error": {"message": f"Unknown parameter: '{unknown}'.", "param": unknown}}, {}
        schema = body["response_format"]["json_schema"]
        for each in [schema["schema"], *schema["schema"].get("$defs", {}).values()]:
            if each["additionalProperties"] is not False or set(each["required"]) != set(each["properties"]):
                return 400, {"error": {"message": "not a strict schema", "type": "invalid_request_error"}}, {}
        content = self.says.get(schema["name"], {"facts": []})
        message = {"content": json.dumps(content) if isinstance(content, dict) else content, "refusal": None}
        return 200, {"choices": [{"message": message, "finish_reason": "stop"}]}, {}

    def close(self):
        self._server.shutdown()
        self._server.server_close()
