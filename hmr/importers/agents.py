"""Where each agent program keeps its histories and its instruction files."""

import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

_ID = "????????-????-????-????-????????????"


class Agent(NamedTuple):
    name: str
    folder: str
    """Its home, under the user's."""
    variables: dict[str, str]
    """Each variable that moves its home, and what the program adds to the value. The first that is set wins."""
    histories: tuple[str, ...]
    """Glob patterns, inside its home, as are the next two."""
    memories: tuple[str, ...]
    instructions: tuple[str, ...]
    private: tuple[str, ...]
    """Credentials and the like, which only its home has."""
    settings: str = ""
    """A project's folder of the same name may have this too."""

    def home(self) -> Path:
        moved = (Path(value, added) for name, added in self.variables.items() if (value := os.environ.get(name)))
        return next(moved, Path.home() / self.folder).expanduser().absolute()


AGENTS = (
    Agent(
        "Claude Code",
        ".claude",
        {"CLAUDE_CONFIG_DIR": ""},
        histories=(f"projects/*/{_ID}.jsonl", "projects/-*/*.jsonl"),
        memories=("projects/*/memory/**/*.md",),
        instructions=("CLAUDE.md", "rules/**/*.md"),
        private=("history.jsonl", "stats-cache.json"),
        settings="settings.json",
    ),
    Agent(
        "Codex",
        ".codex",
        {"CODEX_HOME": ""},
        histories=("sessions/**/rollout-*.jsonl", "archived_sessions/**/rollout-*.jsonl"),
        memories=(),
        instructions=("AGENTS.md", "AGENTS.override.md", "memories/MEMORY.md"),
        private=("auth.json", "history.jsonl", "installation_id"),
        settings="config.toml",
    ),
    Agent(
        "Gemini CLI",
        ".gemini",
        {"GEMINI_CLI_HOME": ".gemini"},
        histories=("tmp/*/chats/session-*.jsonl", "tmp/*/chats/session-*.json"),
        memories=(),
        instructions=("GEMINI.md", "tmp/*/memory/*.md"),
        private=("oauth_creds.json", "google_accounts.json", "installation_id", "projects.json"),
        settings="settings.json",
    ),
    Agent(
        "OpenCode",
        ".local/share/opencode",
        {"XDG_DATA_HOME": "opencode"},
        histories=("opencode.db", "opencode-*.db"),
        memories=(),
        instructions=(),
        private=("auth.json", "mcp-auth.json"),
    ),
    Agent(
        "OpenClaw",
        ".openclaw",
        {"OPENCLAW_STATE_DIR": "", "OPENCLAW_HOME": ".openclaw"},
        histories=(
            "agents/*/agent/openclaw-agent.sqlite",
            *(f"agents/*/sessions/{_ID}{ending}" for ending in (".jsonl", "-topic-*.jsonl", ".jsonl.reset.*Z")),
        ),
        memories=(),
        instructions=("workspace*/AGENTS.md", "workspace*/USER.md", "workspace*/MEMORY.md", "workspace*/memory/*.md"),
        private=("openclaw.json",),
    ),
)


@cache
def pattern_of(globs: Iterable[str]) -> re.Pattern[str]:
    """`fnmatch` lets a star cross folders, and `Path.match` knows no `**` before Python 3.13."""
    wild = {r"\*\*/": "(?:[^/]+/)*", r"\*": "[^/]*", r"\?": "[^/]"}
    patterns = (re.sub(r"\\\*\\\*/|\\[*?]", lambda found: wild[found[0]], re.escape(glob)) for glob in globs)
    return re.compile(f"(?:{'|'.join(patterns) or '(?!)'})")
