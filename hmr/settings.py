"""Settings, from keyword arguments or `HMR_*` variables."""

from pathlib import Path
from typing import Annotated, Any, Self

import platformdirs
from pydantic import AfterValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from hmr.errors import BadInput

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

FullPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HMR_", env_ignore_empty=True, hide_input_in_errors=True)

    host: str = "127.0.0.1"
    port: int = Field(default=8077, ge=0, le=65535)
    token: SecretStr | None = None

    storage_path: FullPath = Field(default_factory=lambda: platformdirs.user_data_path("hmr", False) / "store")
    cache_path: FullPath = Field(default_factory=lambda: platformdirs.user_cache_path("hmr", False))
    key: SecretStr | None = None
    key_file: FullPath = Field(default_factory=lambda: platformdirs.user_config_path("hmr", False) / "key")
    encryption: bool = True
    backups: int = Field(default=3, ge=0)

    # The hook reads these three.
    ask_to_save: bool = True
    capture: bool = False
    capture_days: int = Field(default=30, ge=1, le=36_500)

    st_model: str = DEFAULT_MODEL
    rerank_model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    judge: bool = True
    reader: bool = True
    ollama_model: str | None = None
    ollama_host: str = "http://localhost:11434"
    embed_url: str | None = None
    embed_model: str | None = None
    embed_key: SecretStr | None = None

    llm_url: str | None = None
    llm_model: str | None = None
    llm_key: SecretStr | None = None
    llm_temperature: float = Field(default=0, ge=0, le=2)
    llm_thinking: bool = False

    @model_validator(mode="after")
    def _models_are_named(self) -> Self:
        if bool(self.embed_url) != bool(self.embed_model):
            raise ValueError("HMR_EMBED_URL and HMR_EMBED_MODEL go together: set both or neither")
        if self.llm_url and not self.llm_model:
            raise ValueError("HMR_LLM_URL needs HMR_LLM_MODEL, the model's name on that server")
        if self.embed_url and self.ollama_model:
            raise ValueError("HMR_EMBED_URL and HMR_OLLAMA_MODEL each name an embedder: unset one")
        return self


def read_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        name = "".join(f"HMR_{str(part).upper()}: " for part in problem["loc"])
        raise BadInput(name + problem["msg"].removeprefix("Value error, ")) from None
