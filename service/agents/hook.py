"""`hmr hook`: passes a host's event to the daemon, and its answer to the agent. Whatever happens, it exits 0."""

import json
import os
import re
import sys
from pathlib import Path

from hmr.connection import Connection, Json
from hmr.errors import HMRError
from hmr.repository import project_of
from service.agents.transcript import calls_since_last_save, tools_called
from service.installation import is_on, load_settings, outdated_daemon

# The prompt waits for the hook, and the host ends it after five seconds.
SECONDS = 2
START_SECONDS = 3.5
MOST_INPUT = 8 << 20
MOST_TEXT = 1_000_000
CAPTURE_DAYS = 30
EVENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "BeforeAgent": "prompt",
    "Stop": "turn_end",
    "AfterAgent": "turn_end",
    "PreCompact": "compacted",
    "PostCompact": "compacted",
}
# Gemini CLI puts the start hook's text in front of the first prompt.
_HOOK_CONTEXT = re.compile(r"\A\s*<hook_context>.*?</hook_context>\s*", re.DOTALL)


def main(arguments: list[str]) -> None:
    try:
        load_settings(Path(arguments[1]) if arguments[:1] == ["--settings"] and arguments[1:] else None)
        event = json.loads(sys.stdin.buffer.read(MOST_INPUT))
        if (name := event["hook_event_name"]) in EVENTS and (text := _answer(event, Connection(timeout=SECONDS))):
            added = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
            output = {"decision": "block", "reason": text} if EVENTS[name] == "turn_end" else added
            sys.stdout.buffer.write(json.dumps(output, ensure_ascii=False).encode() + b"\n")
            sys.stdout.flush()
    except Exception as error:  # noqa: BLE001  Any other exit code shows an error, and 2 erases the prompt.
        print(f"hmr hook added nothing ({type(error).__name__}). `hmr doctor` finds the cause.", file=sys.stderr)


def _answer(event: Json, daemon: Connection) -> str:
    kind = EVENTS[event["hook_event_name"]]
    if kind == "start" and not daemon.is_up():
        from service.starter import start_daemon

        start_daemon(daemon, START_SECONDS)
    project = project_of(Path(event.get("cwd") or "."), daemon.call)
    if not project.hooks:
        return ""
    reply = event.get("last_assistant_message") or event.get("prompt_response") or ""
    text = _HOOK_CONTEXT.sub("", event["prompt"]) if kind == "prompt" else reply
    fields = {
        "event": kind,
        "project": project.name,
        "session_id": str(event.get("session_id") or ""),
        "text": text[:MOST_TEXT].encode(errors="replace").decode(),
        "resumed": event.get("source") == "resume",
        "capture_days": is_on("HMR_CAPTURE", default=False) and (os.environ.get("HMR_CAPTURE_DAYS") or CAPTURE_DAYS),
    }
    # `stop_hook_active` means that the agent is already going on because a hook asked it to.
    if kind == "turn_end" and is_on("HMR_ASK_TO_SAVE", default=True) and not event.get("stop_hook_active"):
        # The plugins send the names, because their hosts keep transcripts in a database.
        names = event.get("tools_called") or tools_called(Path(event.get("transcript_path") or ""))
        fields["tool_calls"] = calls_since_last_save(names)
    try:
        return str(daemon.call("POST", "/hook", fields)["text"])
    except HMRError:
        if kind == "start" and (remedy := outdated_daemon(daemon)):
            return f"HMR has added no memories. Tell the user: {remedy}"
        raise
