"""The default embedder: a sentence-transformers model, compiled and run in this process."""

from collections.abc import Sequence
from pathlib import Path

from hmr.models.cache import load_network
from hmr.models.embedder import Floats, known_prefixes


class LocalEmbedder:
    provider = "sentence_transformers"
    remote = False

    def __init__(self, model: str, cache: Path) -> None:
        self.model = _full_name(model)
        self.prefixes = known_prefixes(self.model)
        self._cache = cache

    def load(self) -> None:
        self._network = load_network("embedder", self.model, self._cache)
        declared = self._network.manifest.query_prefix, self._network.manifest.document_prefix
        if any(declared):
            self.prefixes = declared

    def embed(self, texts: Sequence[str], *, hurry: bool = False) -> Floats:
        return self._network.run(texts)


def _full_name(model: str) -> str:
    """Two spellings of one model must give one fingerprint."""
    if (folder := Path(model).expanduser()).is_dir():
        return str(folder.resolve())
    return model if "/" in model else f"sentence-transformers/{model}"
