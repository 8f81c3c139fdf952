"""How to run each real agent host with no account, against the mock model. `URL` stands for the mock's address."""

import json
from typing import NamedTuple


class AgentHost(NamedTuple):
    command: str
    """The prompt follows it."""
    environment: dict
    folder: str
    """Under the home folder."""
    variable: str
    """What moves that folder, with the part of `folder` that the host adds to its value."""
    added: str
    config: tuple
    """A file in the folder, and its text."""
    prefix: str
    """Of HMR's tools."""
    reading: object
    """Gives a call that reads a file."""


CODEX_CONFIG = """\
model_provider = "mock"
model_providers.mock = {name = "mock", base_url = "URL/v1"}
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
"""
GEMINI_CONFIG = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
OPENCODE_MOCK = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "URL/v1"}, "models": {"m": {}}}
OPENCLAW_MOCK = {"baseUrl": "URL/v1", "apiKey": "x", "api": "openai-completions", "models": [{"id": "m", "name": "m"}]}
OPENCLAW_CONFIG = {
    "update": {"checkOnStart": False},
    "agents": {"defaults": {"model": {"primary": "mock/m"}}},
    "models": {"providers": {"mock": OPENCLAW_MOCK}},
}

HOSTS = {
    "claude": AgentHost(
        "claude -p",
        {"ANTHROPIC_BASE_URL": "URL", "ANTHROPIC_API_KEY": "x", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        # As it is with Anthropic's own address.
        | {"ENABLE_TOOL_SEARCH": "true"},
        ".claude",
        "CLAUDE_CONFIG_DIR",
        "",
        ("settings.json", "{}"),
        "mcp__hmr__",
        lambda path: ("Read", {"file_path": path}),
    ),
    "codex": AgentHost(
        # A user trusts the hooks once, in /hooks.
        "codex exec --dangerously-bypass-hook-trust",
        {},
        ".codex",
        "CODEX_HOME",
        "",
        ("config.toml", CODEX_CONFIG),
        "mcp__hmr.",
        lambda path: ("exec_command", {"cmd": f"cat {path}"}),
    ),
    "gemini": AgentHost(
        "gemini -m gemini-2.5-flash -p",
        {"GEMINI_API_KEY": "x", "GOOGLE_GEMINI_BASE_URL": "URL", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        ".gemini",
        "GEMINI_CLI_HOME",
        ".gemini",
        ("settings.json", json.dumps(GEMINI_CONFIG)),
        "mcp_hmr_",
        lambda path: ("read_file", {"file_path": path}),
    ),
    "opencode": AgentHost(
        "opencode run",
        {"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"},
        ".config/opencode",
        "XDG_CONFIG_HOME",
        "opencode",
        ("opencode.json", json.dumps({"model": "mock/m", "provider": {"mock": OPENCODE_MOCK}})),
        "hmr_",
        lambda path: ("read", {"filePath": path}),
    ),
    "openclaw": AgentHost(
        "openclaw agent --local --agent main -m",
        {"DO_NOT_TRACK": "1", "OPENCLAW_NO_AUTO_UPDATE": "1"},
        ".openclaw",
        "OPENCLAW_STATE_DIR",
        "",
        ("openclaw.json", json.dumps(OPENCLAW_CONFIG)),
        "hmr__",
        lambda path: ("read", {"path": path}),
    ),
}
