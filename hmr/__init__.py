"""HMR: a local memory for AI agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "3.1.0"
__all__ = ["Client", "HMRError", "MemoryStore", "Settings", "inputs", "records"]

if TYPE_CHECKING:
    from hmr import inputs, records
    from hmr.client import Client
    from hmr.core import MemoryStore
    from hmr.errors import HMRError
    from hmr.settings import Settings
else:
    # Loaded on first use, so that a command which only talks to the daemon starts at once.
    def __getattr__(name: str) -> Any:
        homes = {"Client": "client", "HMRError": "errors", "MemoryStore": "core", "Settings": "settings"}
        if name in homes:
            return getattr(import_module(f"hmr.{homes[name]}"), name)
        if name in __all__:
            return import_module(f"hmr.{name}")
        raise AttributeError(f"module 'hmr' has no attribute {name!r}")
