"""Picks the embedder that the settings name. There is no falling back to another."""

from hmr.models.embedder import Embedder, LocalEmbedder
from hmr.settings import Settings


def choose_embedder(settings: Settings) -> Embedder:
    if not (settings.ollama_model or settings.embed_url):
        return LocalEmbedder(settings.st_model, settings.cache_path)

    # The HTTP client costs start-up time and memory that the default embedder doesn't need.
    from hmr.models.remote import OllamaEmbedder, OpenAIEmbedder

    if settings.ollama_model:
        return OllamaEmbedder(settings.ollama_model, settings.ollama_host)
    key = settings.embed_key.get_secret_value() if settings.embed_key else None
    return OpenAIEmbedder(str(settings.embed_model), str(settings.embed_url), key)
