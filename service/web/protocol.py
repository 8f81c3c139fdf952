"""uvicorn's HTTP, with our error shape for a request that never reaches the app."""

import json

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_DETAIL = "The request is not valid HTTP. Percent-encode its URL, and keep that under 64 KiB."
_BODY = json.dumps({"detail": _DETAIL, "code": "bad_request"}).encode()
_HEAD = b"HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\nconnection: close\r\ncontent-length: %d\r\n\r\n"


class Protocol(HttpToolsProtocol):
    def send_400_response(self, msg: str) -> None:
        self.transport.write(_HEAD % len(_BODY) + _BODY)
        self.transport.close()
