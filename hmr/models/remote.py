"""Models that run in a server that the user configured: Ollama, or one that speaks OpenAI's API."""

import contextlib
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import httpx2
import numpy as np

from hmr.errors import BadInput, ModelUnavailable
from hmr.models.embedder import known_prefixes
from hmr.models.network import Floats

# A server's first call loads its model.
PATIENT_SECONDS = 120
ATTEMPTS = 3
LONGEST_PAUSE = 20

_REMEDIES = {
    400: "Check the model's name and that it suits this use",
    401: "Check the key",
    403: "Check the key",
    404: "Check the address, and that the server has the model (for Ollama: ollama pull)",
    429: "Check the account's quota",
}


class Rejected(ModelUnavailable):
    """The server is there, and objects to the request. `reply` may quote the text, so it is never shown."""

    reply = ""


class Endpoint:
    """`port` is for an address that has neither a scheme nor a port."""

    def __init__(self, base: str, path: str, key: str | None = None, *, port: int | None = None) -> None:
        base = base.strip().rstrip("/").removesuffix(path)
        try:
            self._url = httpx2.URL((base if "://" in base else f"http://{base}") + path)
            if "://" not in base and not re.search(r":\d+(/|$)", base):
                self._url = self._url.copy_with(port=port)
        except httpx2.InvalidURL:
            raise BadInput("The model server's address is not a URL. Write it like http://localhost:11434") from None
        self.name = f"The model server at {self._url.netloc.decode()}"
        self._headers = {b"Authorization": f"Bearer {key.strip()}".encode()} if key else {}
        self._tls = httpx2.create_ssl_context()
        # Text meant for this machine must not travel through a proxy.
        self._use_proxy = self._url.host not in ("localhost", "::1") and not self._url.host.startswith("127.")

    def post(self, body: dict[str, Any], *, within: float | None = None) -> Any:
        """With `within`, a caller is waiting: allow that many seconds, and take no long pause."""
        for attempt in range(ATTEMPTS):
            pause = 0.25 * 2**attempt
            try:
                response = self._send(body, within or PATIENT_SECONDS)
            except httpx2.HTTPError as error:
                problem = f"did not answer ({type(error).__name__}). Check that it is running"
                if isinstance(error, httpx2.TimeoutException):
                    break
            else:
                if response.is_success:
                    return self._read(response)
                # The server's own message is left out: it may quote the text or the key.
                status = response.status_code
                problem = f"answered {status}. {_REMEDIES.get(status, 'Check its log')}"
                if status in (400, 413, 422):
                    rejected = Rejected(f"{self.name} {problem}.")
                    rejected.reply = response.text
                    raise rejected
                if not _is_passing(response):
                    break
                pause = _asked_pause(response, pause)
            if attempt == ATTEMPTS - 1 or pause > (0.25 if within else LONGEST_PAUSE):
                break
            time.sleep(pause)
        raise ModelUnavailable(f"{self.name} {problem}.")

    def _send(self, body: dict[str, Any], timeout: float) -> httpx2.Response:
        with httpx2.Client(verify=self._tls, trust_env=self._use_proxy, timeout=timeout) as client:
            return client.post(self._url, json=body, headers=self._headers)

    def _read(self, response: httpx2.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise ModelUnavailable(f"{self.name} did not answer with JSON. Check the address.") from None


def _is_passing(response: httpx2.Response) -> bool:
    if response.status_code == 429:
        return b"insufficient_quota" not in response.content
    return response.status_code in (408, 409) or response.status_code >= 500


def _asked_pause(response: httpx2.Response, default: float) -> float:
    for header, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with contextlib.suppress(KeyError, ValueError):
            return max(0.0, float(response.headers[header]) / per_second)
    return default


class ChatModel:
    """Sends each option only to a server that takes it. OpenAI rejects a field that it doesn't know."""

    def __init__(self, endpoint: Endpoint, model: str | None, temperature: float, *, thinking: bool) -> None:
        self._endpoint, self._model = endpoint, model
        self._options: dict[str, Any] = {"temperature": temperature}
        if not thinking:
            # The first is for OpenAI and Ollama, and the second for llama.cpp and vLLM.
            self._options |= {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}

    def post(self, body: dict[str, Any], *, within: float | None) -> Any:
        options = self._options
        while True:
            try:
                reply = self._endpoint.post({"model": self._model} | body | options, within=within)
            except Rejected as error:
                if not options:
                    raise
                blamed = [name for name in options if name in error.reply] or list(options)[-1:]
                options = {name: value for name, value in options.items() if name not in blamed}
            else:
                self._options = options
                return reply


class RemoteEmbedder(ABC):
    provider: str
    remote = True

    def __init__(self, model: str, endpoint: Endpoint) -> None:
        self.model = model
        self.prefixes = known_prefixes(model)
        self._endpoint = endpoint
        self._most_texts = 2048

    def load(self) -> None:
        self.embed(["ready"])

    def embed(self, texts: Sequence[str], *, hurry: bool = False) -> Floats:
        """A server doesn't say how many texts it takes at once, so a lot that it rejects is halved."""
        if len(texts) <= self._most_texts:
            try:
                return self._embed_at_once(texts, hurry)
            except Rejected:
                if len(texts) == 1:
                    raise
        size = self._most_texts if len(texts) > self._most_texts else (len(texts) + 1) // 2
        parts = [self.embed(texts[at : at + size], hurry=hurry) for at in range(0, len(texts), size)]
        if len({part.shape[1] for part in parts}) > 1:
            raise ModelUnavailable(f"{self._endpoint.name} gave vectors of several widths.")
        # Only now is it plain that their number was at fault, and not one of the texts.
        self._most_texts = min(self._most_texts, size)
        return np.concatenate(parts)

    def _embed_at_once(self, texts: Sequence[str], hurry: bool) -> Floats:
        within = 2.5 + 0.25 * len(texts) if hurry else None
        reply = self._endpoint.post({"model": self.model, "input": list(texts)}, within=within)
        try:
            with np.errstate(over="ignore"):
                vectors = np.array(self._rows(reply), dtype=np.float32)
        except (KeyError, TypeError, ValueError):
            vectors = np.empty(0, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise ModelUnavailable(
                f"{self._endpoint.name} did not give one vector per text. Check that {self.model} is an embedder."
            )
        return vectors

    @abstractmethod
    def _rows(self, reply: Any) -> Any: ...


class OllamaEmbedder(RemoteEmbedder):
    provider = "ollama"

    def __init__(self, model: str, host: str) -> None:
        super().__init__(model.removesuffix(":latest"), Endpoint(host, "/api/embed", port=11434))

    def _rows(self, reply: Any) -> Any:
        return reply["embeddings"]


class OpenAIEmbedder(RemoteEmbedder):
    provider = "openai"

    def __init__(self, model: str, url: str, key: str | None) -> None:
        super().__init__(model, Endpoint(url, "/embeddings", key))

    def _rows(self, reply: Any) -> Any:
        by_index = {item["index"]: item["embedding"] for item in reply["data"]}
        return [by_index[index] for index in range(len(reply["data"]))]
